//! Comparing and joining types, which is all that loads classes. Every interface counts as `Object` (JVMS 4.10.1.2).

use super::types::{Element, Reference, Type};
use super::{Result, Verifier};

impl Verifier<'_, '_> {
    #[inline]
    pub(super) fn is_assignable(&mut self, from: Type, to: Type) -> Result<bool> {
        match (from, to) {
            _ if from == to => Ok(true),
            (_, Type::Top) | (Type::Null, Type::Reference(_)) => Ok(true),
            (Type::Reference(from), Type::Reference(to)) => self.is_reference_assignable(from, to),
            _ => Ok(false),
        }
    }

    fn is_reference_assignable(&mut self, from: Reference, to: Reference) -> Result<bool> {
        let is_deeper = from.dimensions > to.dimensions;
        if from.dimensions < to.dimensions || to.element.is_primitive() || from.element.is_primitive() && !is_deeper {
            return Ok(false);
        }
        if to.element == Element::OBJECT || to.element.is_implemented_by_arrays() {
            return Ok(true);
        }
        let target = self.names.name(to.element);
        let is_interface = self.hierarchy.is_interface(target)?;
        if is_deeper {
            // HotSpot's older verifier lets an array of primitives pass for any interface, as it does `Object`.
            let is_object = from.element.is_primitive() && from.dimensions == to.dimensions + 1;
            return Ok(self.is_inferring && is_interface && is_object);
        }
        Ok(is_interface || self.hierarchy.is_subclass(self.names.name(from.element), target)?)
    }

    /// The most specific type to which both can be assigned (JVMS 4.10.2.2).
    pub(super) fn join(&mut self, incoming: Type, known: Type) -> Result<Type> {
        Ok(match (incoming, known) {
            _ if incoming == known => known,
            (Type::Null, other @ Type::Reference(_)) | (other @ Type::Reference(_), Type::Null) => other,
            (Type::Reference(incoming), Type::Reference(known)) => {
                let dimensions = incoming.dimensions.min(known.dimensions);
                if [incoming, known].iter().any(|it| it.dimensions == dimensions && it.element.is_primitive()) {
                    Type::array(dimensions - 1, Element::OBJECT)
                } else if incoming.dimensions == known.dimensions {
                    Type::array(dimensions, self.join_classes(incoming.element, known.element)?)
                } else {
                    Type::array(dimensions, Element::OBJECT)
                }
            }
            _ => Type::Top,
        })
    }

    fn join_classes(&mut self, incoming: Element, known: Element) -> Result<Element> {
        let names = [self.names.name(known), self.names.name(incoming)];
        if [incoming, known].iter().any(|&it| it == Element::OBJECT || it.is_implemented_by_arrays())
            || self.hierarchy.is_interface(names[0])?
            || self.hierarchy.is_interface(names[1])?
        {
            return Ok(Element::OBJECT);
        }
        let common = self.hierarchy.common_superclass(names[0], names[1])?;
        Ok(self.names.intern(common))
    }
}
