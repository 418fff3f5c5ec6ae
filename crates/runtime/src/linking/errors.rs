//! The errors of resolution and selection, in HotSpot's words.

use siphon_classfile::Utf8;
use siphon_method_area::{Class, Method, SelectionError, Signature, TypeName};

use crate::exceptions::*;
use crate::{Cx, Thrown, vm};

impl Cx<'_> {
    #[cold]
    pub fn throw_no_such_method(&mut self, class: &Class, name: Utf8<'_>, descriptor: Utf8<'_>) -> Thrown {
        self.throw(&NO_SUCH_METHOD, format_args!("'{}'", Signature { class: Some(class), name, descriptor }))
    }

    /// A constructor that only a superclass has is reported apart.
    #[cold]
    pub(super) fn throw_failed_lookup(
        &mut self,
        class: &'static Class,
        name: Utf8<'_>,
        descriptor: Utf8<'_>,
    ) -> Thrown {
        if name != "<init>" || class.ancestry().all(|class| class.declared_method(name, descriptor).is_none()) {
            return self.throw_no_such_method(class, name, descriptor);
        }
        let signature = Signature { class: None, name, descriptor };
        self.throw(&NO_SUCH_METHOD, format_args!("{class}: method '{signature}' not found"))
    }

    #[cold]
    pub fn throw_no_such_field(&mut self, class: &Class, name: Utf8<'_>, descriptor: Utf8<'_>) -> Thrown {
        if !vm().jdk.describes_missing_fields() {
            return self.throw(&NO_SUCH_FIELD, name);
        }
        self.throw(
            &NO_SUCH_FIELD,
            format_args!("Class {class} does not have member field '{} {name}'", TypeName(descriptor)),
        )
    }

    #[cold]
    pub fn throw_not_implemented(&mut self, receiver: &Class, interface: &Class) -> Thrown {
        let message = format_args!("Class {receiver} does not implement the requested interface {interface}");
        self.throw(&INCOMPATIBLE_CLASS_CHANGE, message)
    }

    #[cold]
    pub fn throw_selection_error(&mut self, receiver: &Class, resolved: &Method, error: SelectionError) -> Thrown {
        match error {
            SelectionError::NotImplemented => self.throw_not_implemented(receiver, resolved.class()),
            SelectionError::NotPublic(method) => self.throw(
                &ILLEGAL_ACCESS,
                format_args!("'{}'", Signature { class: Some(receiver), ..method.signature() }),
            ),
            SelectionError::Conflict(first, second) => {
                let [first, second] =
                    [first, second].map(|method| format!("{}.{}", method.class().name(), method.name()));
                self.throw(&INCOMPATIBLE_CLASS_CHANGE, format_args!("Conflicting default methods: {first} {second}"))
            }
            SelectionError::Abstract(selected) => {
                let modifier = if resolved.flags().is_abstract() { "abstract " } else { "" };
                let (owner, signature) = (resolved.class(), Signature { class: None, ..resolved.signature() });
                let selected = selected.filter(|selected| *selected != resolved);
                let selected = selected.map(|method| format!(" Selected method is 'abstract {}'.", method.signature()));
                let message = format!(
                    "Receiver class {receiver} does not define or inherit an implementation of the resolved method \
                     '{modifier}{signature}' of {} {owner}.{}",
                    owner.kind_name(),
                    selected.unwrap_or_default()
                );
                self.throw(&ABSTRACT_METHOD, message)
            }
        }
    }
}
