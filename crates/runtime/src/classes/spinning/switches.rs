//! `SwitchBootstraps.typeSwitch` with classes for labels: the index of the first that matches, from a given one on.

use siphon_classfile::BasicType::{Int, Reference};
use siphon_classfile::{Constant, InvokeKind, opcode};
use siphon_method_area::CallSite;

use super::{ADAPTER, ADAPTER_FLAGS, Result, Site, linked_to, require};
use crate::Cx;

pub(super) fn link(cx: &mut Cx<'_>, site: &Site) -> Result<CallSite> {
    let is_int = |class: &siphon_method_area::Class| class.basic_type() == Int;
    require(matches!(site.ty.parameters[..], [selector, restart] if !selector.is_primitive() && is_int(restart)))?;
    require(is_int(site.ty.result))?;
    require((0..site.arguments.len()).all(|position| matches!(site.argument(position), Some(Constant::Class(_)))))?;
    let labels: Vec<_> = site.arguments.iter().map(|&it| cx.resolve_class(site.host, it)).collect::<Result<_, _>>()?;

    let (mut writer, count) = (site.writer(&site.class_name("$$TypeSwitch")), labels.len() as i32);
    writer.method(ADAPTER_FLAGS, ADAPTER, &site.ty.descriptor, 2, |code| {
        code.load(Int, 1).int(count + 1).invoke(InvokeKind::Static, b"java/util/Objects", b"checkIndex", b"(II)I");
        let is_present = code.op(opcode!("pop")).load(Reference, 0).branch(opcode!("ifnonnull"));
        code.int(-1).return_value(Int).bind(is_present);
        for (index, label) in (0..).zip(labels) {
            let is_passed = code.load(Int, 1).int(index).branch(opcode!("if_icmpgt"));
            let differs =
                code.load(Reference, 0).class_op(opcode!("instanceof"), &label.name()).branch(opcode!("ifeq"));
            code.int(index).return_value(Int).bind(is_passed);
            code.bind(differs);
        }
        code.int(count).return_value(Int);
    });
    cx.define_spun(site, site.host.loader(), writer, None).map(linked_to)
}
