//! Decides where the program stops.
//!
//! While one thread steps, the others are held at their next followed instruction, so the user chooses the
//! interleaving. If the stepping thread then waits for one of them, stepping moves to that one, or lets it run.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use siphon_classfile::Bci;
use siphon_heap::RootSlot;
use siphon_method_area::Method;
use siphon_runtime::stack::{Activation, Frames};
use siphon_runtime::{Cx, Raw, vm};

use crate::state::threads::thread_state;
use crate::state::{Event, source_name};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stride {
    Instruction,
    /// To another line, in whichever frame.
    Into,
    /// To another line in this frame or an older one.
    Over,
    Out,
}

/// Where a frame is.
#[derive(Clone, Copy)]
pub struct Place {
    method: &'static Method,
    bci: Bci,
    /// Greater in a younger frame of the same thread.
    height: usize,
}

impl Place {
    /// `older` are the frames from the activation's own on.
    pub fn of(activation: &Activation<'_>, older: Frames<'_>, is_virtual: bool) -> Place {
        // A virtual thread's frames change their addresses when it changes carriers.
        let height = match is_virtual {
            true => older.take_while(|frame| !frame.enters_continuation()).flat_map(Activation::all_in).count(),
            false => usize::MAX - activation.frame.fp(),
        };
        Place { method: activation.method, bci: activation.bci, height }
    }
}

pub struct Step {
    stride: Stride,
    /// A weak root for the `Thread`.
    thread: RootSlot,
    /// Absent if the thread is in no followed method.
    from: Option<Place>,
    holds_others: bool,
}

impl Step {
    pub fn new(stride: Stride, thread: Raw<'_>, from: Option<Place>) -> Step {
        let slot = vm().heap.new_weak_root();
        slot.set(thread.address());
        Step { stride, thread: slot, from, holds_others: true }
    }

    fn ends_at(&self, place: Place, event: Event) -> bool {
        let Some(from) = self.from else { return true };
        let line = |place: Place| place.method.line_number(place.bci);
        // Without line numbers, each instruction is a line. Going round a loop starts its line again.
        let is_new_line = || {
            event != Event::Instruction || line(place).is_none() || line(place) != line(from) || place.bci <= from.bci
        };
        match self.stride {
            Stride::Instruction => true,
            _ if place.height < from.height => true,
            Stride::Into => place.height > from.height || is_new_line(),
            Stride::Over => place.height == from.height && is_new_line(),
            Stride::Out => false,
        }
    }
}

impl Drop for Step {
    fn drop(&mut self) {
        vm().heap.free_root(self.thread);
    }
}

pub enum Goal {
    /// Stop whichever thread comes first, for this reason.
    Anywhere(&'static str),
    Step(Step),
    Run,
}

impl Default for Goal {
    fn default() -> Goal {
        Goal::Anywhere("start")
    }
}

/// A thread at an event.
pub struct Arrival {
    event: Event,
    place: Place,
    /// Whether this is the first that a followed frame has seen of the pending exception.
    is_new_throw: bool,
    /// Whether the page has shown the thread here.
    pub was_shown: bool,
    /// Whether it has caused a pause here.
    pub has_stopped: bool,
    /// Whether it has been held for a while.
    pub is_overdue: bool,
}

pub enum Verdict {
    Pass,
    Hold,
    Stop(&'static str),
}

#[derive(Default)]
pub struct Control {
    pub goal: Goal,
    pub stops_on_throw: bool,
    /// Each is `source:line`, with or without the source's package, or `method@bci`.
    breakpoints: BTreeSet<String>,
    /// Where they fall in each method that has run since they last changed.
    breakpoints_by_method: FxHashMap<u32, Vec<Bci>>,
    /// The threads whose last event popped a frame.
    unwinding: FxHashSet<usize>,
}

impl Control {
    pub fn may_stop(&self) -> bool {
        !matches!(self.goal, Goal::Run) || self.stops_on_throw || !self.breakpoints.is_empty()
    }

    pub fn breakpoints(&self) -> &BTreeSet<String> {
        &self.breakpoints
    }

    pub fn set_breakpoint(&mut self, place: String, on: bool) {
        _ = if on { self.breakpoints.insert(place) } else { self.breakpoints.remove(&place) };
        self.breakpoints_by_method.clear();
    }

    pub fn arrival(&mut self, cx: &Cx, event: Event) -> Arrival {
        let youngest = cx.activations().next().expect("an event has a frame");
        let place = Place::of(&youngest, cx.frames(), cx.current_thread() != cx.carrier_thread());
        let thread = std::ptr::from_ref(cx.thread()).addr();
        let was_unwinding = match event {
            Event::Throw { handler: None } => !self.unwinding.insert(thread),
            _ => self.unwinding.remove(&thread),
        };
        let is_new_throw = event != Event::Instruction && !was_unwinding;
        Arrival { event, place, is_new_throw, was_shown: false, has_stopped: false, is_overdue: false }
    }

    pub fn judge(&mut self, cx: &Cx, arrival: &Arrival) -> Verdict {
        match &mut self.goal {
            Goal::Anywhere(reason) => return Verdict::Stop(reason),
            Goal::Step(step) if cx.load(step.thread) == cx.current_thread() => {
                if arrival.was_shown {
                    return Verdict::Pass;
                } else if step.ends_at(arrival.place, arrival.event) {
                    return Verdict::Stop("step");
                }
            }
            Goal::Step(step) => {
                let state = cx.load(step.thread).map_or(Some("terminated"), thread_state);
                let has_ended = state == Some("terminated");
                let is_stuck = arrival.is_overdue && !matches!(state, Some("runnable" | "sleeping"));
                if has_ended || is_stuck && matches!(step.stride, Stride::Instruction | Stride::Into) {
                    return Verdict::Stop("switch");
                }
                step.holds_others &= !is_stuck;
                if step.holds_others {
                    return Verdict::Hold;
                }
            }
            Goal::Run => {}
        }
        match arrival.event {
            _ if arrival.has_stopped => Verdict::Pass,
            Event::Instruction if self.has_breakpoint(arrival.place) => Verdict::Stop("breakpoint"),
            Event::Throw { .. } if arrival.is_new_throw && self.stops_on_throw => Verdict::Stop("throw"),
            _ => Verdict::Pass,
        }
    }

    fn has_breakpoint(&mut self, Place { method, bci, .. }: Place) -> bool {
        let find = || {
            let (Some(code), class) = (method.code(), method.class()) else { return Vec::new() };
            let (source, in_method) = (source_name(class).unwrap_or_default(), format!("{method}@"));
            let lines = code.line_numbers(class.class_file());
            let names = [&source, source.rsplit('/').next().unwrap_or_default()];
            let by_line =
                lines.filter(|row| names.iter().any(|name| self.breakpoints.contains(&format!("{name}:{}", row.line))));
            let by_index = self.breakpoints.iter().filter_map(|place| place.strip_prefix(&in_method)?.parse().ok());
            by_line.map(|row| row.start).chain(by_index).collect()
        };
        self.breakpoints_by_method.entry(method.address()).or_insert_with(find).contains(&bci)
    }
}
