//! Throwing and catching (JVMS 2.10).
//!
//! Only handlers that have caught something are compiled. An exception bound for any other goes to the runtime, which
//! deoptimises the frame if a handler there wants it.

use super::facts::{Condition, Known};
use super::*;

/// The share of an instruction's executions that are assumed to throw, if any ever has.
const THROWS: f32 = 0.01;

impl<P: Program> Parser<'_, P> {
    /// Whether a compiled handler covers the current instruction, in this frame or a caller's.
    pub(super) fn is_covered(&mut self) -> bool {
        let Frame { method, bci, .. } = self.frame;
        let mut handlers = self.frame.body.code.exception_table().filter(|handler| handler.covers(bci));
        self.frame.caller_catches || handlers.any(|handler| self.program.caught(Site { method, bci: handler.handler }))
    }

    /// Carries on if `condition` holds, and otherwise throws. If the handler ignores the exception, it is never made.
    pub(super) fn check(&mut self, condition: Condition, fault: Fault, args: &[Value]) -> Step {
        if !self.program.threw(self.site()) {
            return self.expect(condition);
        }
        self.when(!condition, THROWS, |parser| {
            let state = parser.state_before();
            let exception = parser.effect(Op::Service(Service::Make(fault)), Type::Ref, args, state);
            parser.record(parser.path.block, exception, Known::NonNull);
            if let Some(class) = parser.is_covered().then(|| parser.program.fault_class(fault)).flatten() {
                parser.record(parser.path.block, exception, Known::Class(class, true));
            }
            parser.raise(exception)
        })
    }

    pub(super) fn service(&mut self, service: Service, ty: Type, args: &[Value]) -> Value {
        let state = self.state_before();
        self.call_out(Op::Service(service), ty, args, state)
    }

    /// Appends a call, with a landing pad if there is a use for one.
    pub(super) fn call_out(&mut self, op: Op, ty: Type, args: &[Value], state: StateId) -> Value {
        let result = self.effect(op, ty, args, state);
        if self.is_covered() && self.program.threw(self.site()) {
            let (from, frequency) = (self.path.block, self.frequency());
            self.graph[from].exit = Exit::Invoke;
            let [returned, thrown] = [1.0, THROWS].map(|share| self.graph.add_block(from, frequency * share));
            self.graph.add_edge(from, returned);
            self.graph.add_edge(from, thrown);
            let normal = Path { block: returned, ..self.path.clone() };
            self.path.block = thrown;
            let exception = self.append(Op::Catch, Type::Ref, &[]);
            self.record(thrown, exception, Known::NonNull);
            self.throw(exception);
            self.path = normal;
        }
        result
    }

    /// Throws `exception` afresh. A debugger hears of that from the runtime, which comes back by a landing pad.
    pub(super) fn raise(&mut self, exception: Value) -> Step {
        if !self.request.is_debugged {
            return self.throw(exception);
        }
        let state = self.state_of_throw();
        self.call_out(Op::Service(Service::Throw), Type::Void, &[exception], state);
        self.end_path(Exit::Unreachable)
    }

    fn state_of_throw(&mut self) -> StateId {
        self.state(self.frame.bci, self.frame.locals())
    }

    /// Sends the current path to the handler for `exception`.
    pub(super) fn throw(&mut self, exception: Value) -> Step {
        if !self.is_covered() {
            return self.throw_in_runtime(exception);
        }
        let Frame { method, bci, node, .. } = self.frame;
        (self.path.top, self.path.checkpoint) = (self.frame.locals(), StateId::NONE);
        for handler in self.frame.body.code.exception_table().filter(|handler| handler.covers(bci)) {
            let is_ahead = self.frame.plan.nodes[node].edge(handler.handler).is_some_and(|to| to > node);
            let is_compiled = is_ahead && self.program.caught(Site { method, bci: handler.handler });
            let enter = |parser: &mut Self| {
                if !is_compiled {
                    return parser.throw_in_runtime(exception);
                }
                if parser.request.is_debugged {
                    let state = parser.state_of_throw();
                    parser.effect(Op::Service(Service::Catch), Type::Void, &[exception], state);
                }
                parser.push(exception);
                parser.goto(handler.handler)
            };
            if handler.catch_type == 0 {
                return enter(self);
            }
            let Some(class) = self.program.catch_type(method, handler.catch_type) else {
                return self.throw_in_runtime(exception);
            };
            let (actual, class) = (self.class_of(exception), self.class(class));
            let matches = self.is_subclass(actual, class);
            self.when(matches, if is_compiled { 0.9 } else { THROWS }, enter)?;
        }
        if !self.frame.caller_catches {
            return self.throw_in_runtime(exception);
        }
        if self.frame.info.is_synchronized {
            self.unlock();
        }
        let path = self.take_path()?;
        self.frame.throws.push(Path { slots: smallvec![exception], top: 1, ..path });
        None
    }

    fn throw_in_runtime(&mut self, exception: Value) -> Step {
        let state = self.state_of_throw();
        self.effect(Op::Service(Service::Throw), Type::Void, &[exception], state);
        self.end_path(Exit::Unreachable)
    }
}
