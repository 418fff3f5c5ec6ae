//! One compilation's view of the program: the oracle, the profile and the bytecode, and a log of what it relied on.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use siphon_codegen::{Code, Target};
use siphon_interpreter::{self as interpreter, Observed, SiteProfile};
use siphon_method_area::{Class, Method};
use siphon_optimizer::*;
use siphon_runtime::{Thread, vm};

use crate::compiled::{Assumption, Compiled};
use crate::jit;
use crate::oracle::LiveOracle;
use crate::policy::Task;

/// Each method's [`Body`], by the method's address.
#[derive(Default)]
pub struct Bodies(RefCell<FxHashMap<u32, Option<Rc<Body>>>>);

pub struct Session<'a> {
    oracle: LiveOracle,
    bodies: &'a Bodies,
}

impl<'a> Session<'a> {
    pub fn new(root: &'static Method, thread: &'static Thread, bodies: &'a Bodies) -> Session<'a> {
        Session { oracle: LiveOracle::new(root, thread), bodies }
    }

    /// Binds `code` to what its identifiers stand for in this session.
    pub fn link(mut self, task: Task, code: Code) -> Option<(&'static Compiled, Vec<Assumption>)> {
        let loaded = code.relocations.iter().filter_map(|relocation| match relocation.target {
            Target::Symbol(Symbol::Root(object)) => Some(object),
            _ => None,
        });
        let used: FxHashSet<_> = loaded.chain(code.tables.roots.iter().copied()).collect();
        let (names, home) = self.oracle.take_names(|object| used.contains(&object));
        Some((Compiled::link(task, code, names, home)?, std::mem::take(&mut self.oracle.assumptions)))
    }

    fn site(&self, site: Site) -> Option<SiteProfile> {
        interpreter::Profile::of(self.oracle.names.method(site.method)).map(|profile| profile.site(site.bci))
    }

    fn classes_seen(&self, site: Site) -> interpreter::TypeProfile {
        if let Some(Observed::Types(types)) = self.site(site).map(|site| site.observed) {
            types
        } else {
            Default::default()
        }
    }
}

impl Witness for Session<'_> {
    fn oracle(&mut self) -> &mut impl Oracle {
        &mut self.oracle
    }

    fn record(&mut self, _: impl FnOnce() -> Fact) {}
}

impl Profile for Session<'_> {
    fn invocations(&mut self, method: MethodId) -> u32 {
        // A method that has only been resumed after deoptimisation has still run.
        let profile = interpreter::Profile::of(self.oracle.names.method(method));
        profile.map_or(0, |profile| profile.invocations().clamp(1, u32::MAX.into()) as u32)
    }

    fn branch(&mut self, site: Site) -> [u32; 2] {
        match self.site(site).map(|site| site.observed) {
            Some(Observed::Branch { taken, not_taken }) => [taken, not_taken],
            _ => [0, 0],
        }
    }

    fn switch(&mut self, site: Site) -> Vec<u32> {
        if let Some(Observed::Switch(counts)) = self.site(site).map(|site| site.observed) { counts } else { Vec::new() }
    }

    fn types(&mut self, site: Site) -> TypeProfile {
        let interpreter::TypeProfile { mut classes, others } = self.classes_seen(site);
        classes.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        let null_seen = self.site(site).is_none_or(|site| site.null_seen);
        let identify = |(class, count)| (self.oracle.class_id(class), count);
        TypeProfile { classes: classes.into_iter().map(identify).collect(), others, null_seen }
    }

    fn threw(&mut self, site: Site) -> bool {
        self.site(site).is_some_and(|site| site.threw)
    }

    fn caught(&mut self, site: Site) -> bool {
        self.site(site).is_some_and(|site| site.handler_entered)
    }

    fn hoisting_failed(&mut self, site: Site) -> bool {
        jit()
            .registry
            .lock()
            .hoisting_failed(Task { method: self.oracle.names.method(site.method), osr: Some(site.bci) })
    }

    fn compiled_bytes(&mut self, method: MethodId) -> Option<u32> {
        let code = jit().registry.lock().code(Task { method: self.oracle.names.method(method), osr: None });
        code.map(|code| code.range.len() as u32)
    }
}

impl Program for Session<'_> {
    fn body(&mut self, id: MethodId) -> Option<Rc<Body>> {
        let method = self.oracle.names.method(id);
        let analyze = || Body::new(method.class().class_file(), *method.member(), method.slot_types()?).map(Rc::new);
        self.bodies.0.borrow_mut().entry(method.address()).or_insert_with(analyze).clone()
    }
}
