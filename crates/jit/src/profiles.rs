//! What is known of how a method behaves: what the interpreter has seen in this process and in earlier ones.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use siphon_classfile::{BasicType, Bci, Instruction};
use siphon_interpreter::{self as interpreter, SiteProfile};
use siphon_method_area::Method;
use smallvec::SmallVec;

use crate::jit;

/// A class is given by its address in memory, and by its number in the cache.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub enum Observed {
    #[default]
    Nothing,
    /// Of each way that a branch or a switch can go.
    Counts(SmallVec<[u32; 2]>),
    Types {
        classes: SmallVec<[(u32, u32); 2]>,
        others: u32,
    },
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Seen {
    pub is_linked: bool,
    pub threw: bool,
    pub null_seen: bool,
    pub caught: bool,
    pub hoisting_failed: bool,
    pub observed: Observed,
}

impl From<SiteProfile> for Seen {
    fn from(site: SiteProfile) -> Seen {
        let observed = match site.observed {
            interpreter::Observed::Nothing => Observed::Nothing,
            interpreter::Observed::Branch { taken, not_taken } => Observed::Counts([taken, not_taken].into()),
            interpreter::Observed::Switch(counts) => Observed::Counts(counts.into()),
            interpreter::Observed::Types(types) => Observed::Types {
                classes: types.classes.iter().map(|(class, count)| (class.address(), *count)).collect(),
                others: types.others,
            },
        };
        let SiteProfile { unlinked, threw, null_seen, handler_entered: caught, .. } = site;
        Seen { is_linked: !unlinked, threw, null_seen, caught, hoisting_failed: false, observed }
    }
}

impl Seen {
    pub fn merge(&mut self, other: Seen) {
        self.is_linked |= other.is_linked;
        self.threw |= other.threw;
        self.null_seen |= other.null_seen;
        self.caught |= other.caught;
        self.hoisting_failed |= other.hoisting_failed;
        match (&mut self.observed, other.observed) {
            (Observed::Counts(counts), Observed::Counts(more)) => {
                counts.iter_mut().zip(more).for_each(|(count, more)| *count = count.saturating_add(more));
            }
            (Observed::Types { classes, others }, Observed::Types { classes: more, others: more_others }) => {
                *others = others.saturating_add(more_others);
                for (class, times) in more {
                    match classes.iter().position(|entry| entry.0 == class) {
                        Some(index) => classes[index].1 = classes[index].1.saturating_add(times),
                        None if classes.len() < classes.inline_size() => classes.push((class, times)),
                        None => *others = others.saturating_add(times),
                    }
                }
            }
            (_, Observed::Nothing) => {}
            (nothing, observed) => *nothing = observed,
        }
    }

    /// Renames the classes. One without a new name counts among the others.
    pub fn map_classes(mut self, mut rename: impl FnMut(u32) -> Option<u32>) -> Seen {
        if let Observed::Types { classes, others } = &mut self.observed {
            classes.retain(|(class, times)| {
                let renamed = rename(*class).inspect(|renamed| *class = *renamed);
                *others = others.saturating_add(if renamed.is_some() { 0 } else { *times });
                renamed.is_some()
            });
        }
        self
    }
}

/// Whether [`Seen::is_linked`] says anything about the instruction.
pub fn is_symbolic(instruction: Instruction<'_>) -> bool {
    use Instruction::*;
    matches!(instruction, GetStatic(_) | PutStatic(_) | GetField(_) | PutField(_) | Invoke(..) | InvokeDynamic(_))
        || matches!(
            instruction,
            New(_) | NewArray(_) | ANewArray(_) | MultiANewArray(..) | CheckCast(_) | InstanceOf(_)
        )
        || matches!(instruction, Ldc(_) | ArrayStore(BasicType::Reference))
}

/// A method's profile, as the cache holds it.
#[derive(Default, Serialize, Deserialize)]
pub struct History {
    /// The most in any one run.
    pub invocations: u32,
    /// In order, without those that have never run.
    pub sites: Vec<(u16, Seen)>,
}

impl History {
    pub fn of(method: &Method) -> Option<History> {
        let remembered = jit().remembered.as_ref()?;
        let extent = remembered.profile(remembered.reference_to(method)?)?;
        postcard::from_bytes(&remembered.entry.read(extent.range())?).ok()
    }

    pub fn at(&self, bci: Bci) -> Option<&Seen> {
        self.sites.binary_search_by_key(&bci, |site| site.0.into()).ok().map(|index| &self.sites[index].1)
    }
}

/// Each method's [`History`], by the method's address.
#[derive(Default)]
pub struct Profiles(RefCell<FxHashMap<u32, Option<Rc<History>>>>);

impl Profiles {
    fn history(&self, method: &Method) -> Option<Rc<History>> {
        method.class().placement_number()?;
        self.0.borrow_mut().entry(method.address()).or_insert_with(|| History::of(method).map(Rc::new)).clone()
    }

    pub fn invocations(&self, method: &'static Method) -> u32 {
        // A method that has only been resumed after deoptimisation has still run.
        let now = interpreter::Profile::of(method).map(|profile| profile.invocations().clamp(1, u32::MAX.into()));
        (now.unwrap_or(0) as u32).max(self.history(method).map_or(0, |history| history.invocations))
    }

    /// `None` if the method has never run.
    pub fn site(&self, method: &'static Method, bci: Bci) -> Option<Seen> {
        let now = interpreter::Profile::of(method).map(|profile| Seen::from(profile.site(bci)));
        let Some(history) = self.history(method) else { return now };
        let address = |number| Some(jit().remembered.as_ref()?.class(number)?.address());
        let mut seen = history.at(bci).cloned().unwrap_or_default().map_classes(address);
        now.into_iter().for_each(|now| seen.merge(now));
        Some(seen)
    }
}
