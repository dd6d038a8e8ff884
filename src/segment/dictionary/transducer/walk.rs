//! Lists the keys of an FST that an automaton accepts: a depth-first search of the two together.

use fst::Automaton;

use super::node::Node;
use super::{Fst, Malformed};

/// The most bytes that the keys of one FST take. A few forged nodes can spell more keys than any
/// walk could list, so a walk that passes this has met a malformed FST.
pub(crate) const MAX_KEY_BYTES: usize = 512 << 10;

/// A node on the path to the current key that has transitions left to try.
struct Frame<S> {
    node: Node,
    next: u16,
    /// The length of the key that leads here.
    depth: u32,
    output: u64,
    state: S,
}

pub(crate) struct Walk<'a, A: Automaton> {
    automaton: &'a A,
    bytes: &'a [u8],
    stack: Vec<Frame<A::State>>,
    key: Vec<u8>,
    /// The value of the key that [`start`](Self::start) came to rest on.
    first_value: Option<u64>,
    /// Each transition followed is a byte of some key, and so is each byte listed.
    work_left: usize,
}

impl<'a, A: Automaton> Walk<'a, A> {
    /// It has no keys until it is started.
    pub fn new(automaton: &'a A) -> Self {
        Self {
            automaton,
            bytes: &[],
            stack: Vec::new(),
            key: Vec::new(),
            first_value: None,
            work_left: 0,
        }
    }

    /// Begins again, with the keys of `fst` that are not below `from`.
    pub fn start(&mut self, fst: Fst<'a>, from: &[u8]) -> Result<(), Malformed> {
        let bytes = fst.bytes;
        self.bytes = bytes;
        self.stack.clear();
        self.key.clear();
        self.first_value = None;
        self.work_left = 2 * MAX_KEY_BYTES;
        let mut frame = Frame {
            node: Node::decode(bytes, fst.root)?,
            next: 0,
            depth: 0,
            output: 0,
            state: self.automaton.start(),
        };
        for &byte in from {
            let node = frame.node;
            let is_below = |&index: &u16| node.input(bytes, index) < byte;
            let index = (0..node.transitions).take_while(is_below).count() as u16;
            frame.next = index;
            if index == node.transitions || node.input(bytes, index) != byte {
                self.stack.push(frame);
                return Ok(());
            }
            frame.next += 1;
            let state = self.automaton.accept(&frame.state, byte);
            let child = frame.child(bytes, index, state)?;
            self.stack.push(std::mem::replace(&mut frame, child));
            self.key.push(byte);
        }
        self.first_value = frame.accepted_value(bytes, self.automaton);
        self.stack.push(frame);
        Ok(())
    }

    /// The key whose value [`next`](Self::next) last gave.
    #[inline]
    pub fn key(&self) -> &[u8] {
        &self.key
    }

    /// Moves to the next key, and gives its value.
    #[inline]
    pub fn next(&mut self) -> Result<Option<u64>, Malformed> {
        if let Some(value) = self.first_value.take() {
            return Ok(Some(value));
        }
        let bytes = self.bytes;
        let Some(mut frame) = self.stack.pop() else {
            return Ok(None);
        };
        loop {
            // Most transitions end here, without their distance or output being decoded.
            let Some((index, input, state)) = frame.next_viable(bytes, self.automaton) else {
                match self.stack.pop() {
                    Some(parent) => frame = parent,
                    None => return Ok(None),
                }
                continue;
            };
            self.key.truncate(frame.depth as usize);
            self.key.push(input);
            let child = frame.child(bytes, index, state)?;
            self.keep(std::mem::replace(&mut frame, child));
            self.spend(1)?;
            if let Some(value) = frame.accepted_value(bytes, self.automaton) {
                self.spend(self.key.len())?;
                self.keep(frame);
                return Ok(Some(value));
            }
        }
    }

    #[inline(always)]
    fn keep(&mut self, frame: Frame<A::State>) {
        if frame.next < frame.node.transitions {
            self.stack.push(frame);
        }
    }

    #[inline(always)]
    fn spend(&mut self, work: usize) -> Result<(), Malformed> {
        self.work_left = self.work_left.checked_sub(work).ok_or(Malformed)?;
        Ok(())
    }
}

impl<S> Frame<S> {
    /// Passes on to the next transition after which the automaton can still match. Gives its index,
    /// its input, and the automaton's state after it.
    #[inline(always)]
    fn next_viable(
        &mut self,
        bytes: &[u8],
        automaton: &impl Automaton<State = S>,
    ) -> Option<(u16, u8, S)> {
        for index in self.next..self.node.transitions {
            let input = self.node.input(bytes, index);
            let state = automaton.accept(&self.state, input);
            if automaton.can_match(&state) {
                self.next = index + 1;
                return Some((index, input, state));
            }
        }
        None
    }

    #[inline(always)]
    fn child(&self, bytes: &[u8], index: u16, state: S) -> Result<Self, Malformed> {
        let node = Node::decode(bytes, self.node.target(bytes, index))?;
        if node.is_dead_end() {
            return Err(Malformed);
        }
        Ok(Self {
            node,
            next: 0,
            depth: self.depth + 1,
            output: self.output.wrapping_add(self.node.output(bytes, index)),
            state,
        })
    }

    #[inline(always)]
    fn accepted_value(&self, bytes: &[u8], automaton: &impl Automaton<State = S>) -> Option<u64> {
        let value = self.node.value(bytes, self.output);
        value.filter(|_| automaton.is_match(&self.state))
    }
}
