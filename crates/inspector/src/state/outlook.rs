//! What the next instruction will find: the value that it reads, or the method that it calls and why.
//!
//! An instruction that has not run may still be symbolic. Resolving it early could load a class, so this only looks
//! among the classes that are there, with the method area's own lookups.

use serde_json::{Value, json};
use siphon_classfile::{Instruction, InvokeKind, MemberRef, MethodDescriptor};
use siphon_method_area::{Class, Dispatch, Method, Resolved};
use siphon_runtime::stack::Activation;
use siphon_runtime::{Raw, vm};

use super::names::{method_title, simple_name};
use super::objects::LIBRARY_DEPTH;
use super::threads::frame_data;
use super::{Datum, Event, Moment, Reading};
use crate::class_file::constant_text;

/// The class that a member reference in `from` names, if it has been loaded.
fn named_class(from: &'static Class, member: MemberRef<'_>, receiver: Option<Raw<'_>>) -> Option<&'static Class> {
    if let Some(Resolved::Class(class)) = from.resolved(member.class_index) {
        return Some(class);
    }
    let name = from.class_file().pool.class_name(member.class_index)?;
    let supertypes = |class: &'static Class| class.ancestry().chain(class.all_interfaces().iter().copied());
    let nearby = receiver.map(Raw::class).into_iter().chain([from]).flat_map(supertypes).find(|c| c.name() == name);
    // No other loader may define a class in these packages.
    let in_boot = || vm().method_area.boot_loader().find(name).filter(|_| name.starts_with(b"java/"));
    from.loader().find(name).or(nearby).or_else(in_boot)
}

impl<'a> Reading<'a> {
    pub(super) fn outlook(&mut self, activation: &Activation<'a>) -> Option<Value> {
        let (method, class) = (activation.method, activation.method.class());
        let (instruction, _) = Instruction::decode(method.code()?.bytecode, activation.bci).ok()?;
        let [_, stack] = frame_data(self.world, activation);
        let below = |slots: usize| stack.len().checked_sub(slots + 1).map(|index| stack[index]);
        let member = |index| class.class_file().pool.member_ref(index);
        let field = |index, object| {
            let member = member(index)?;
            named_class(class, member, object)?.lookup_field(member.name, member.descriptor)
        };
        let datum = match instruction {
            Instruction::GetField(index) => {
                let object = below(0)?.object()?;
                Datum::of_field(object, field(index, Some(object))?)
            }
            Instruction::GetStatic(index) => {
                Datum::of_static(self.world, field(index, None).filter(|field| field.class().is_initialized())?)
            }
            Instruction::ArrayLoad(_) => Datum::of_element(below(1)?.object()?, below(0)?.bits() as usize),
            Instruction::Invoke(kind, index) => {
                let member = member(index)?;
                let receiver = below(MethodDescriptor::parse(member.descriptor)?.parameter_slots());
                let receiver = receiver.and_then(Datum::object).filter(|_| kind != InvokeKind::Static);
                return Some(json!({ "call": self.call(class, kind, member, receiver) }));
            }
            Instruction::InvokeDynamic(index) => return Some(json!({ "call": dynamic_call(activation, index)? })),
            _ => return None,
        };
        self.queue.extend(datum.object().map(|object| (object, None)));
        Some(json!({ "value": datum.encode(&mut self.capture.identities) }))
    }

    fn call(
        &mut self,
        from: &'static Class,
        kind: InvokeKind,
        member: MemberRef<'_>,
        receiver: Option<Raw<'_>>,
    ) -> Value {
        let named = named_class(from, member, receiver);
        let Some((named, resolved)) = named.and_then(|c| Some((c, c.lookup_method(member.name, member.descriptor)?)))
        else {
            return json!({ "by": if named.is_some() { "unknown" } else { "unloaded" } });
        };
        let class = receiver.map(Raw::class).filter(|class| class.is_subtype_of(resolved.class()));
        let selected = || class.and_then(|class| class.select(resolved).ok());
        let (by, index, target) = match (kind, resolved.dispatch()) {
            (InvokeKind::Static, _) => ("static", None, Some(resolved)),
            (InvokeKind::Special, _) => ("special", None, named.select_special(from, resolved).ok()),
            (_, Dispatch::Exact) => ("exact", None, Some(resolved)),
            (_, Dispatch::Virtual(index)) => ("vtable", Some(index), selected()),
            (_, Dispatch::Interface(index)) => ("itable", Some(index), selected()),
        };
        json!({
            "by": by,
            "declared": method_title(resolved),
            "receiver": class.map(|class| self.ty(class)),
            "index": index,
            "target": target.map(method_title),
            "native": target.is_some_and(Method::is_native),
            "followed": target.is_some_and(|target| self.capture.follows(target)),
        })
    }

    /// What came of each row of the exception table, if the event is a throw.
    pub(super) fn handler_search(&mut self, moment: Moment) -> Option<Value> {
        let (Event::Throw { handler }, Some(thread)) = (moment.event, moment.thread) else { return None };
        let (activation, exception) = (self.world.frames(thread).activations().next()?, self.world.exception(thread)?);
        let catches = |index| match activation.method.class().resolved(index) {
            Some(Resolved::Class(caught)) => exception.class().is_subtype_of(caught),
            _ => index == 0,
        };
        let mut is_found = false;
        let rows = activation.method.code()?.exception_table().map(|row| match () {
            () if is_found => "untried",
            () if !row.covers(activation.bci) => "outside",
            () if !catches(row.catch_type) => "mismatch",
            () => {
                is_found = true;
                "match"
            }
        });
        let rows: Value = rows.collect();
        Some(json!({ "exception": self.mention(exception, Some(LIBRARY_DEPTH - 2)), "handler": handler, "rows": rows }))
    }
}

fn dynamic_call(activation: &Activation<'_>, index: u16) -> Option<Value> {
    let file = activation.method.class().class_file();
    let bootstrap = file.bootstrap_method(file.pool.dynamic(index)?.bootstrap_index)?;
    let member = file.pool.member_ref(file.pool.method_handle(bootstrap.method_handle)?.member_index)?;
    let owner = file.pool.class_name(member.class_index)?.to_string();
    let target = match activation.method.details().call_sites.lock().get(&activation.bci) {
        Some(Resolved::CallSite(site)) => {
            Some(format!("{}.{}", simple_name(site.adapter.class()), site.adapter.name()))
        }
        _ => None,
    };
    Some(json!({
        "by": "dynamic",
        "declared": format!("{}.{}", owner.rsplit('/').next()?, member.name),
        "arguments": bootstrap.arguments.map(|argument| constant_text(file, argument)).collect::<Value>(),
        "target": target,
    }))
}
