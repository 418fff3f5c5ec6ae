//! `--trace`: a line on standard error for each instruction.

use std::io::Write;

use parking_lot::Mutex;
use siphon_classfile::{BasicType, Bci};
use siphon_method_area::Method;
use siphon_runtime::stack::Slot;
use siphon_runtime::{Cx, Raw};
use siphon_verifier::SlotType;

use crate::class_file::Listed;
use crate::state::identity::Identities;
use crate::state::names::{simple_name, string_prefix};
use crate::state::{Datum, Event};

const STRING_UNITS: usize = 40;

#[derive(Default)]
pub struct Tracer(Mutex<Position>);

#[derive(Default)]
struct Position {
    identities: Identities,
    /// The thread, frame and method of the last line. A heading marks each change.
    frame: (usize, usize, u32),
}

impl Tracer {
    pub fn print(&self, cx: &Cx, event: Event) {
        let Some(activation) = cx.activations().next() else { return };
        let (method, bci) = (activation.method, activation.bci);
        let position = &mut *self.0.lock();
        position.identities.follow_moves();
        let mut text = String::new();
        let frame = (Raw::address_of(cx.current_thread()), activation.frame.fp(), method.address());
        if std::mem::replace(&mut position.frame, frame) != frame {
            text = format!("[{}] {}\n", cx.thread_name(), method.signature());
        }
        let identities = &mut position.identities;
        match event {
            Event::Instruction => {
                let values = activation.values();
                let locals = filled(&values.locals)
                    .map(|(slot, datum)| format!("{}={}", local_name(method, bci, slot), describe(identities, datum)));
                let locals = locals.collect::<Vec<_>>().join(", ");
                let stack: Vec<_> = filled(&values.stack).map(|(_, datum)| describe(identities, datum)).collect();
                let listed = method.code().and_then(|code| Listed::at(method.class().class_file(), code.bytecode, bci));
                let instruction = listed.map(|listed| format!("{} {}", listed.op, listed.operands)).unwrap_or_default();
                text += &format!("{bci:>6}: {instruction:<22} locals [{locals}]  stack [{}]\n", stack.join(", "));
            }
            Event::Throw { handler } => {
                let exception = describe(identities, Datum::Reference(cx.exception()));
                let outcome = handler.map_or("no handler: the frame is popped".into(), |to| format!("caught at {to}"));
                text += &format!("{bci:>6}: throws {exception}, {outcome}\n");
            }
        }
        // A closed standard error is no reason to stop the program.
        _ = std::io::stderr().write_all(text.as_bytes());
    }
}

/// The slots of the current thread's frame that hold a value, with their numbers.
fn filled(slots: &[Slot]) -> impl Iterator<Item = (usize, Datum<'_>)> {
    // SAFETY: the slots have just been read, and the thread reaches no safepoint while it prints.
    let read = |(number, &slot)| (number, unsafe { Datum::of_slot(slot) });
    slots.iter().enumerate().filter(|(_, slot)| slot.ty != SlotType::Top).map(read)
}

fn local_name(method: &Method, bci: Bci, slot: usize) -> String {
    let mut variables = method.code().into_iter().flat_map(|code| code.local_variables(method.class().class_file()));
    let variable = variables.find(|v| usize::from(v.slot) == slot && (v.start..v.end).contains(&bci));
    variable.map_or(slot.to_string(), |variable| variable.name.to_string())
}

fn describe(identities: &mut Identities, datum: Datum) -> String {
    match datum {
        Datum::Reference(None) => "null".into(),
        Datum::Reference(Some(object)) => match string_prefix(object, STRING_UNITS) {
            Some(text) => format!("{text:?}"),
            None => format!("{}@{}", simple_name(object.class()), identities.of(object)),
        },
        Datum::Primitive(ty @ BasicType::Long, bits) => Datum::digits(ty, bits) + "L",
        Datum::Primitive(ty @ BasicType::Float, bits) => Datum::digits(ty, bits) + "f",
        Datum::Primitive(ty, bits) => Datum::digits(ty, bits),
        Datum::ReturnAddress(bci) => format!("->{bci}"),
        Datum::Nothing => "-".into(),
    }
}
