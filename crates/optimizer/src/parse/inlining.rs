//! Which calls to inline, and parsing a callee in its caller's place.

use super::*;

/// No larger than the call it replaces.
const TRIVIAL_BYTES: u32 = 12;
/// The same in a hot loop, and for the tests, filters and accessors that method handles are composed of.
const SMALL_BYTES: u32 = 35;
/// A method called less often than this is compiled only to spare the next process its linking.
const RARE: u32 = 10;
/// Frequencies are scaled so that no loop so far exceeds this, lest its rare paths use up the allowance.
const MAX_FREQUENCY: f32 = 64.0;
/// A call that is made this often is in a hot loop.
const HOT: f32 = 32.0;
const MAX_DEPTH: u32 = 12;
/// Bounds the parser's own recursion, however many callees insist on being inlined.
const MAX_FRAMES: usize = 64;
/// Beyond this many instructions nothing more is inlined.
const HARD_BUDGET: usize = 12_000;

/// What a call may bring in.
struct Allowance {
    /// The longest bytecode.
    bytes: u32,
    /// The size of graph at which to stop.
    budget: usize,
    /// The most machine code that the callee may have produced by itself.
    compiled_bytes: u32,
}

impl Allowance {
    /// For a call made `frequency` times in each run of the method being compiled.
    fn of(frequency: f32, thorough: bool) -> Allowance {
        let (bytes, budget, compiled_bytes) = match frequency * if thorough { 8.0 } else { 1.0 } {
            HOT.. => (325, 5000, 3000),
            4.0.. => (325, 3000, 3000),
            1.5.. => (100, 1500, 1200),
            0.2.. => (35, 800, 400),
            _ => (0, 0, 0),
        };
        Allowance { bytes, budget, compiled_bytes }
    }
}

impl<P: Program> Parser<'_, P> {
    /// Whether a direct call to `method` would become something better than a call.
    pub(super) fn is_expandable(&mut self, method: MethodId, frequency: f32, args: &[Value]) -> bool {
        let info = self.program.method(method);
        info.intrinsic.is_some() || self.inlinable(method, &info, frequency, args).is_some()
    }

    pub(super) fn inlinable(
        &mut self,
        method: MethodId,
        info: &MethodInfo,
        frequency: f32,
        args: &[Value],
    ) -> Option<Rc<Body>> {
        let (size, frames) = (self.graph.insts.len(), self.graph.frames(self.frame.caller).count());
        if info.inlining == Inlining::Never || info.code_bytes == 0 || size > HARD_BUDGET || frames >= MAX_FRAMES {
            return None;
        }
        if info.inlining != Inlining::Always {
            // An object made here may never need to exist, and its exact class decides the callee's own calls.
            let has_new_object = args.iter().any(|&arg| arg.is_some() && self.is_allocation(arg));
            let is_rare = !self.request.thorough && (1..RARE).contains(&self.program.invocations(self.request.method));
            let weight = if is_rare {
                0.05
            } else if has_new_object {
                2.0
            } else {
                1.0
            };
            let frequency = weight * frequency * (MAX_FREQUENCY / self.hottest).min(1.0);
            let allowance = Allowance::of(frequency, self.request.thorough);
            let callers = self.graph.frames(self.frame.caller).map(|frame| frame.method).chain([self.frame.method]);
            let recursion = callers.filter(|&caller| caller == method).count();
            let trivial_bytes = if self.frame.info.is_shared || frequency >= HOT { SMALL_BYTES } else { TRIVIAL_BYTES };
            let is_trivial = info.code_bytes <= trivial_bytes && size < HARD_BUDGET / 2;
            let is_affordable = info.code_bytes <= allowance.bytes && size < allowance.budget;
            if !(is_trivial || is_affordable)
                || self.frame.depth >= MAX_DEPTH + if is_trivial { 4 } else { 0 }
                || recursion > usize::from(self.request.thorough || has_new_object)
                || self.program.invocations(method) == 0
                || !is_trivial
                    && !has_new_object
                    && self.program.compiled_bytes(method) > Some(allowance.compiled_bytes)
            {
                return None;
            }
        }
        self.program.body(method)
    }

    pub(super) fn inline(&mut self, method: MethodId, body: Rc<Body>, args: &[Value]) -> Step {
        self.graph.inlined.push((self.graph.frames(self.frame.caller).count(), self.frame.bci, method));
        let mut callee = Frame::new(self.program, self.request, method, body, self.path.block);
        callee.caller = self.state(self.frame.bci, self.path.top);
        callee.caller_catches = self.is_covered();
        callee.depth = self.frame.depth + u32::from(callee.info.inlining != Inlining::Always);
        if !callee.info.is_static && self.is_instance(args[0], callee.info.class) != Some(true) {
            self.learn_class(self.path.block, args[0], callee.info.class);
        }
        let (slots, top, checkpoint) = (std::mem::take(&mut self.path.slots), self.path.top, self.path.checkpoint);
        let (caller, forks) = (std::mem::replace(&mut self.frame, callee), std::mem::take(&mut self.forks));
        if self.request.precise {
            self.path.checkpoint = StateId::NONE;
        }
        self.enter_method(args);
        self.parse_nodes();
        let Frame { returns, throws, .. } = std::mem::replace(&mut self.frame, caller);
        self.forks = forks;

        // A checkpoint inside the callee would keep its values alive.
        let back_in_caller = |path: Path| {
            let checkpoint = if path.checkpoint == checkpoint { checkpoint } else { StateId::NONE };
            (path.slots[0], Path { slots: slots.clone(), top, checkpoint, ..path })
        };
        if let Some(path) = self.join(throws).and_then(|()| self.take_path()) {
            let exception;
            (exception, self.path) = back_in_caller(path);
            self.throw(exception);
        }
        for path in returns {
            self.fork();
            let result;
            (result, self.path) = back_in_caller(path);
            self.push(result);
        }
        self.path.block.is_some().then_some(())
    }
}
