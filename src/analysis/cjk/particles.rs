//! Finds the question words and particles in a run of a query's characters.
//!
//! There is no dictionary, so Chinese goes by forward maximum matching over short lists. A particle
//! is only made optional: if it is really part of a word that is not listed here, its bigrams still
//! rank that word first.

use super::Script;
use crate::analysis::query::Importance::{self, Optional, Required, Stop};

/// What makes a text a question or a request, and says nothing of its subject.
const QUESTION_WORDS: &str = "为什么 为何 为啥 什么样 什么时候 什么地方 什么意思 什么东西 什么 甚么 啥 \
    怎么样 怎么办 怎么回事 怎么 怎样 咋 如何 何时 何处 何谓 何为 哪里 哪儿 哪些 哪个 哪种 哪一个 哪一种 \
    哪位 哪 谁 多少 是不是 是否 有没有 能不能 能否 可不可以 可否 请问 请教 请介绍 请解释 请说明 请介绍一下 请解释一下 \
    介绍一下 解释一下 说明一下 了解一下 讲一下 说一下 问一下 讲讲 说说 一下 告诉我 我想知道 我想了解 帮我";

/// Words that hold a particle, or that end with the first character of a question word or of 目的.
const REAL_WORDS: &str = "目的 的确 的士 的哥 打的 标的物 酒吧 网吧 贴吧 氧吧 书吧 水吧 话吧 清吧 迪吧 \
    了解 了不起 了结 明了 终了 未了 是非 求是 请求 请假 请帖 请柬 请客 请愿 请示 毛呢 花呢 干嘛 喇嘛 \
    哪吒 哪怕 咋舌 任何 几何 例如 比如 许多 很多 统一 唯一 第一 行为 作为 成为 因为 认为 称为 申请 \
    项目 节目 题目 数目 科目 栏目 条目 盲目 书目 曲目 剧目 账目 醒目 瞩目";

/// These start as a real word does, but with a particle: 订单的确认, 找到了解决办法.
const FALSE_WORDS: &str =
    "的确认 的确定 的确切 的士兵 了解决 了解释 了解析 了结果 了结构 是非法 是非常";

/// What goes with a question word without being part of the subject: 该怎么, 如何使用.
const BEFORE_QUESTION: &str = "应该 可以 需要 该 要 有 在 叫 用 请";
const AFTER_QUESTION: &str = "叫做 使用 需要 才能 可以 作用 用处 叫 用 做 要 能 会 有";

/// Adverbs of stress, manner and frequency, modals and light verbs, which a question can do without.
const ADVERBS: &str = "究竟 到底 终究 难道 具体 通常 一般 一般来说 通常来说 大概 大致 大约 主要 实际上 \
    事实上 本质上 基本上 其实 真正 真的 确实 总是 老是 经常 常常 往往 一直 已经 曾经 目前 现在 当前 \
    最好 分别 各自 还是 还有 或者 以及 关于 对于 有关 所谓 这个 那个 这些 那些 这种 这样 那样 \
    进行 加以 予以 给予 用来 用于 拿来 作出 做出 可以 能够 应该 应当 需要 必须 可能 才能 指的 意味着 \
    意思 含义 一下 一些";

/// These are as often part of a word, and count only beside one of those or a question word.
const SHORT_ADVERBS: &str = "又都也还就才会能要该应可得来去做干搞弄指算被把给让有";

const KOREAN_PARTICLES: &str = "에서는 에서도 에서의 으로는 으로도 에게서 에서 에게 에는 에도 한테 으로 \
    부터 까지 처럼 보다 이란 이나 은 는 을 를 이 가 의 에 로 와 과 도 만 란";

/// `run` has one character, in Simplified form, for each position. Question words count only if
/// `drops_questions`.
pub(in crate::analysis) fn importance_in_run(
    run: &[char],
    drops_questions: bool,
) -> Vec<Importance> {
    let mut importance = vec![Required; run.len()];
    let mut at = 0;
    while at < run.len() {
        let rest = &run[at..];
        let question = longest_prefix(QUESTION_WORDS, rest);
        let word = longest_prefix(REAL_WORDS, rest);
        if longest_prefix(FALSE_WORDS, rest) > 0 {
            importance[at] = Optional;
            at += 1;
        } else if question > word {
            if drops_questions {
                mark_question(run, at, question, &mut importance);
            }
            at += question;
        } else if word > 0 {
            at += word;
        } else {
            if is_particle(run, at) {
                importance[at] = Optional;
            }
            at += 1;
        }
    }
    importance[run.len() - korean_particle(run)..].fill(Optional);
    importance
}

/// For a run of a question: which of its characters are adverbs and light verbs.
pub(in crate::analysis) fn adverbs_in_run(run: &[char]) -> Vec<Importance> {
    let mut importance = importance_in_run(run, true);
    let mut at = 0;
    while at < run.len() {
        let adverb = longest_prefix(ADVERBS, &run[at..]);
        for each in &mut importance[at..at + adverb] {
            *each = Optional.max(*each);
        }
        at += adverb.max(longest_prefix(REAL_WORDS, &run[at..])).max(1);
    }
    // What is left between those falls into stretches. A short adverb at either end of one goes, unless
    // that would leave one character, which is more likely the rest of its word: 会议, 功能.
    let mut start = 0;
    for len in Vec::from_iter(importance.chunk_by(|a, b| a == b).map(<[_]>::len)) {
        let mut kept = start..start + len;
        start += len;
        if importance[kept.start] != Required {
            continue;
        }
        let is_short = |at: usize| SHORT_ADVERBS.contains(run[at]);
        let is_all_short = kept.clone().all(is_short);
        while kept.len() > 2 && kept.end < run.len() && is_short(kept.end - 1) {
            kept.end -= 1;
        }
        while kept.len() > 2 && kept.start > 0 && is_short(kept.start) {
            kept.start += 1;
        }
        for at in (start - len..start).filter(|at| is_all_short || !kept.contains(at)) {
            importance[at] = Optional;
        }
    }
    importance
}

fn mark_question(run: &[char], start: usize, length: usize, importance: &mut [Importance]) {
    let end = start + length;
    importance[start..end].fill(Stop);
    // One character that would be left is more likely the rest of a word: 怎么用户, 作用如何.
    let before = longest_suffix(BEFORE_QUESTION, &run[..start]);
    let is_alone = |at: usize| importance[at] == Required && Script::of(run[at]) == Script::Han;
    if start - before != 1 || !is_alone(0) || run[0] == '我' {
        for earlier in &mut importance[start - before..start] {
            *earlier = Optional.max(*earlier);
        }
    }
    let after = longest_prefix(AFTER_QUESTION, &run[end..]);
    let left = &run[end + after..];
    if left.len() != 1 || after != 1 || run[end] == '叫' || is_particle(run, run.len() - 1) {
        importance[end..end + after].fill(Optional);
    }
}

fn is_particle(run: &[char], at: usize) -> bool {
    let is_hiragana = |at: usize| {
        run.get(at)
            .is_some_and(|&c| Script::of(c) == Script::Hiragana)
    };
    let follows_hiragana = at > 0 && is_hiragana(at - 1);
    let is_last = at + 1 == run.len();
    match run[at] {
        // Two characters on their own are one word: 标的, 茶吧.
        _ if run.len() == 2 && is_last => run[at] == '是' || run[at] == '吗',
        '的' | '了' | '是' => true,
        '吗' | '呢' | '吧' | '啊' | '呀' | '嘛' | '么' => is_last,
        '请' => at == 0,
        'の' => !follows_hiragana || !is_hiragana(at + 1),
        'は' | 'が' | 'を' | 'に' | 'で' | 'と' | 'も' | 'へ' => {
            !follows_hiragana && !is_hiragana(at + 1)
        }
        _ => false,
    }
}

/// The length of the particle that ends a Korean word. Many nouns of two syllables end as the
/// commonest particles do (사과, 회의), so one syllable is too little to leave before those.
fn korean_particle(run: &[char]) -> usize {
    let length = longest_suffix(KOREAN_PARTICLES, run);
    let is_sure = length > 1
        || matches!(run, [.., '는' | '를' | '은' | '에'])
        || matches!(run, [first, '을'] if !"마가노고".contains(*first));
    if run.len() - length > usize::from(!is_sure) {
        length
    } else {
        0
    }
}

/// The characters in the longest member of `list` that `text` starts with.
fn longest_prefix(list: &str, text: &[char]) -> usize {
    if !text.first().is_some_and(|&first| list.contains(first)) {
        return 0;
    }
    longest(list, |member, length| {
        member.chars().eq(text.iter().copied().take(length))
    })
}

fn longest_suffix(list: &str, text: &[char]) -> usize {
    if !text.last().is_some_and(|&last| list.contains(last)) {
        return 0;
    }
    longest(list, |member, length| {
        member
            .chars()
            .rev()
            .eq(text.iter().copied().rev().take(length))
    })
}

/// Every listed character takes three bytes.
fn longest(list: &str, fits: impl Fn(&str, usize) -> bool) -> usize {
    let members = list.split(' ').map(|member| (member, member.len() / 3));
    let fitting = members.filter(|&(member, length)| fits(member, length));
    fitting.map(|(_, length)| length).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn questions_and_particles_are_told_from_real_words() {
        // `-` is a stop word, `?` is optional, and `+` is required.
        for (text, wanted) in [
            ("什么是指针", "--?++"),
            ("熵是什么", "+?--"),
            ("如何使用信号量", "--??+++"),
            ("补丁该怎么用呢", "++?--??"),
            ("请介绍一下补丁", "-----++"),
            ("作用如何", "++--"),
            ("测试的目的", "++?++"),
            ("项目的管理", "++?++"),
            ("北京酒吧", "++++"),
            ("订单的确认", "++?++"),
            ("任何时候", "++++"),
            ("申请表", "+++"),
            ("标的", "++"),
            ("도서관에서", "+++??"),
            ("책을", "+?"),
            ("사과", "++"),
            ("りんごのケーキ", "+++?+++"),
            ("きのこ", "+++"),
        ] {
            let run: Vec<char> = text.chars().collect();
            let signs = importance_in_run(&run, true)
                .into_iter()
                .map(|each| match each {
                    Required => '+',
                    Optional => '?',
                    Stop => '-',
                });
            assert_eq!(String::from_iter(signs), wanted, "{text}");
        }
    }
}
