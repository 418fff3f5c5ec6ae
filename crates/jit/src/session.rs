//! One compilation's view of the program: the oracle, the profile and the bytecode.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::{FxHashMap, FxHashSet};
use siphon_codegen::{Code, Target};
use siphon_method_area::Class;
use siphon_optimizer::*;
use siphon_runtime::vm;

use crate::compiled::Compiled;
use crate::jit;
use crate::oracle::Assumption;
use crate::oracle::LiveOracle;
use crate::profiles::{Observed, Seen};
use crate::task::Task;

/// Each method's [`Body`], by the method's address.
#[derive(Default)]
pub struct Bodies(RefCell<FxHashMap<u32, Option<Rc<Body>>>>);

/// The live oracle, or one that tells only part of what that knows.
pub trait View: Oracle {
    fn live(&mut self) -> &mut LiveOracle;
    /// Whether the code may name a class that its bytecode does not.
    fn may_see(&mut self, class: &'static Class) -> bool;
}

impl View for LiveOracle {
    fn live(&mut self) -> &mut LiveOracle {
        self
    }

    fn may_see(&mut self, _: &'static Class) -> bool {
        true
    }
}

pub struct Session<'a> {
    view: &'a mut dyn View,
    bodies: &'a Bodies,
}

/// Binds `code` to what its identifiers stand for.
pub fn link(mut oracle: LiveOracle, task: Task, code: Code) -> Option<(&'static Compiled, Vec<Assumption>)> {
    let loaded = code.relocations.iter().filter_map(|relocation| match relocation.target {
        Target::Symbol(Symbol::Root(object)) => Some(object),
        _ => None,
    });
    let used: FxHashSet<_> = loaded.chain(code.tables.roots.iter().copied()).collect();
    let (names, home) = oracle.take_names(|object| used.contains(&object));
    Some((crate::installation::link(task, code, names, home)?, std::mem::take(&mut oracle.assumptions)))
}

impl<'a> Session<'a> {
    pub fn new(view: &'a mut dyn View, bodies: &'a Bodies) -> Session<'a> {
        Session { view, bodies }
    }

    fn site(&mut self, site: Site) -> Option<Seen> {
        let live = self.view.live();
        live.profiles.site(live.names.method(site.method), site.bci)
    }

    fn counts(&mut self, site: Site) -> smallvec::SmallVec<[u32; 2]> {
        if let Some(Seen { observed: Observed::Counts(counts), .. }) = self.site(site) {
            counts
        } else {
            Default::default()
        }
    }
}

impl Relay for Session<'_> {
    fn oracle(&mut self) -> &mut dyn Oracle {
        self.view
    }
}

impl Profile for Session<'_> {
    fn invocations(&mut self, method: MethodId) -> u32 {
        let live = self.view.live();
        live.profiles.invocations(live.names.method(method))
    }

    fn branch(&mut self, site: Site) -> [u32; 2] {
        self.counts(site).into_inner().unwrap_or_default()
    }

    fn switch(&mut self, site: Site) -> Vec<u32> {
        self.counts(site).into_vec()
    }

    fn types(&mut self, site: Site) -> TypeProfile {
        let Some(seen) = self.site(site) else { return TypeProfile { null_seen: true, ..TypeProfile::default() } };
        let Seen { observed, null_seen, .. } = seen.map_classes(|address| {
            // SAFETY: in memory, a profile holds only the addresses of classes.
            let class = unsafe { Class::at(address) };
            self.view.may_see(class).then(|| self.view.live().class_id(class).0)
        });
        let Observed::Types { mut classes, others } = observed else {
            return TypeProfile { null_seen, ..TypeProfile::default() };
        };
        classes.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        TypeProfile {
            classes: classes.into_iter().map(|(id, count)| (ClassId(id), count)).collect(),
            others,
            null_seen,
        }
    }

    fn threw(&mut self, site: Site) -> bool {
        self.site(site).is_some_and(|site| site.threw)
    }

    fn caught(&mut self, site: Site) -> bool {
        self.site(site).is_some_and(|site| site.caught)
    }

    fn hoisting_failed(&mut self, site: Site) -> bool {
        let task = Task { method: self.view.live().names.method(site.method), osr: Some(site.bci) };
        self.site(site).is_some_and(|site| site.hoisting_failed) || jit().registry.lock().hoisting_failed(task)
    }

    fn may_have_finalizer(&mut self, class: ClassId) -> bool {
        self.view.live().names.class(class).may_have_finalizer()
    }

    fn compiled_bytes(&mut self, method: MethodId) -> Option<u32> {
        let task = Task { method: self.view.live().names.method(method), osr: None };
        let remembered = || task.remembered().map(|(it, unit)| it.index.units[unit as usize].bytes.to_native());
        jit().registry.lock().own_code(task).map(|code| code.range.len() as u32).or_else(remembered)
    }
}

impl Program for Session<'_> {
    fn body(&mut self, id: MethodId) -> Option<Rc<Body>> {
        let method = self.view.live().names.method(id);
        let analyze = || {
            // Only the interpreter registers finalizers.
            (!method.constructs_object()).then_some(())?;
            let (file, types) = (method.class().class_file(), method.slot_types()?);
            if vm().is_debugged.load(Relaxed) {
                types.keep_locals(file);
            }
            Body::new(file, *method.member(), types).map(Rc::new)
        };
        self.bodies.0.borrow_mut().entry(method.address()).or_insert_with(analyze).clone()
    }
}
