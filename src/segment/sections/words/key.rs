//! A spelling as a key of the words dictionary.

use fst::Automaton;

use crate::analysis;

/// Appends the key of `word`, which the text writes as `spelling`.
pub(crate) fn encode_key(word: &str, spelling: &str, out: &mut Vec<u8>) {
    out.extend_from_slice(word.as_bytes());
    if spelling != word {
        out.push(0);
        if !analysis::is_capitalized(word, spelling) {
            out.extend_from_slice(spelling.as_bytes());
        }
    }
}

pub(super) fn word(key: &str) -> &str {
    key.split_once('\0').map_or(key, |(word, _)| word)
}

pub(super) fn spelling(key: &str) -> String {
    match key.split_once('\0') {
        None => key.to_owned(),
        Some((word, "")) => analysis::capitalized(word),
        Some((_, spelling)) => spelling.to_owned(),
    }
}

/// Accepts the keys whose words another automaton accepts.
pub(super) struct AnySpelling<'a, A>(pub &'a A);

pub(super) enum KeyState<S> {
    InWord(S),
    AfterWord { is_match: bool },
}

impl<A: Automaton> Automaton for AnySpelling<'_, A> {
    type State = KeyState<A::State>;

    fn start(&self) -> Self::State {
        KeyState::InWord(self.0.start())
    }

    fn is_match(&self, state: &Self::State) -> bool {
        match state {
            KeyState::InWord(state) => self.0.is_match(state),
            KeyState::AfterWord { is_match } => *is_match,
        }
    }

    fn can_match(&self, state: &Self::State) -> bool {
        match state {
            KeyState::InWord(state) => self.0.can_match(state),
            KeyState::AfterWord { is_match } => *is_match,
        }
    }

    fn accept(&self, state: &Self::State, byte: u8) -> Self::State {
        match state {
            KeyState::InWord(state) if byte != 0 => KeyState::InWord(self.0.accept(state, byte)),
            _ => KeyState::AfterWord {
                is_match: self.is_match(state),
            },
        }
    }
}
