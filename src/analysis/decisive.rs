//! The stop words that turn a text's meaning round: negations, and words of direction and order.
//!
//! They are too common to rank by, but "user not found" is not "user found", and "server down" is
//! not "server up". Each is spelt as the language's stop list spells it.

/// Apart by white space.
pub(super) fn decisive_words(language: &str) -> &'static str {
    match language {
        "ar" => {
            "لا لم لن ليس ليسا ليست ليستا ليسوا لست لستم لستما لستن لسن لسنا ولا فلا غير دون إلا قبل \
             بعد فوق تحت"
        }
        "ca" => "no ni pas tampoc sense contra abans després dalt baix sobre sota fora dins",
        "da" => "ikke op ned over under ud ind efter mod",
        "de" => {
            "nicht nichts kein keine keinem keinen keiner keines ohne gegen vor nach über unter aus weg"
        }
        "el" => "δεν μη μην μή μὴ μήτε οὐ οὐκ οὐχ οὐχὶ οὐδέ οὐδὲ οὔτε πρὸ μετά μετα",
        "en" => {
            "no nor not aren't couldn't didn't doesn't don't hadn't hasn't haven't isn't mightn't \
             mustn't needn't shan't shouldn't wasn't weren't won't wouldn't up down on off out \
             over under above below before after against"
        }
        "es" => "no ni sin nada contra antes",
        "eu" => "ez ezta ezer ezik gabe aitzitik ondoren",
        "fi" => "ei en et emme ette eivät yli",
        "fr" => "ne pas",
        "hu" => "nem ne nincs sem semmi nélkül ellen fel ki be alatt elõtt után",
        "id" => {
            "tidak tidaklah tak bukan bukanlah bukannya belum belumlah jangan janganlah enggak tanpa \
             atas bawah naik keluar luar sebelum sesudah setelah"
        }
        "it" => "non contro",
        "ne" => "न छैन थिएन गैर बाहेक बिरुद्ध माथि तल बाहिर भित्र पहिले अगाडी पछि",
        "nl" => "niet niets geen zonder tegen uit aan onder na",
        "no" => "ikke ikkje ingen ingi inkje uten mot opp upp ned over ut inn før etter",
        "pt" => "não nem sem depois fora",
        "ro" => "nu nici nimic nimeni fără fara sus sub peste inainte după dupa",
        "ru" => "не нет ни без никогда ничего нельзя до после перед над под",
        "sv" => "inte icke ej ingen utan mot upp över under ut efter",
        "ta" => "தவிர மேல் பின் பின்னர் பிறகு",
        "tr" => "hiç",
        _ => "",
    }
}
