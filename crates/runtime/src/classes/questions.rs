//! Remembered verification. The verifier's verdict follows from a class's bytes and the answers to its questions about
//! other classes. So asking those again, in order, loads what verifying would, and the same answers mean a pass.
//!
//! ```text
//! question = kind: u8 | names | answer        each of which is a length: u16 and bytes
//! ```

use rustc_hash::FxHashSet;
use siphon_classfile::{Reader, Utf8};
use siphon_method_area::Class;
use siphon_verifier::{Hierarchy, LoadFailed, VerifyError};

use super::archive::Notes;

const IS_INTERFACE: u8 = 0;
const IS_SUBCLASS: u8 = 1;
const COMMON_SUPERCLASS: u8 = 2;
const IS_PROTECTED: u8 = 3;

fn spell(answer: bool) -> Utf8<'static> {
    Utf8(if answer { b"y" } else { b"n" })
}

pub(super) fn verify(class: &'static Class, hierarchy: &mut impl Hierarchy<'static>) -> Result<(), VerifyError> {
    let Some(notes) = Notes::of(class) else {
        return siphon_verifier::verify(class.class_file(), class.name(), hierarchy);
    };
    if let Some(questions) = notes.recalled_questions()
        && replay(Reader(questions), hierarchy).map_err(|LoadFailed| VerifyError::LoadFailed)?
    {
        return Ok(());
    }
    let mut recorder = Recorder { hierarchy, asked: FxHashSet::default(), questions: Vec::new() };
    siphon_verifier::verify(class.class_file(), class.name(), &mut recorder)?;
    notes.note_questions(class.arena().store_all(recorder.questions));
    Ok(())
}

/// Whether every answer is as it was.
fn replay(mut questions: Reader<'static>, hierarchy: &mut impl Hierarchy<'static>) -> Result<bool, LoadFailed> {
    while let Ok(kind) = questions.u8() {
        let mut next = || Utf8(questions.u16().and_then(|length| questions.take(length.into())).unwrap_or_default());
        let answer = match kind {
            IS_INTERFACE => spell(hierarchy.is_interface(next())?),
            IS_SUBCLASS => spell(hierarchy.is_subclass(next(), next())?),
            COMMON_SUPERCLASS => hierarchy.common_superclass(next(), next())?,
            _ => spell(hierarchy.is_protected(next(), next(), next())?),
        };
        if answer != next() {
            return Ok(false);
        }
    }
    Ok(true)
}

struct Recorder<'h, H> {
    hierarchy: &'h mut H,
    asked: FxHashSet<(u8, [&'static [u8]; 3])>,
    questions: Vec<u8>,
}

impl<H> Recorder<'_, H> {
    fn record(&mut self, kind: u8, names: &[Utf8<'static>], answer: Utf8<'_>) {
        if self.asked.insert((kind, std::array::from_fn(|index| names.get(index).map_or(&[][..], |name| name.0)))) {
            self.questions.push(kind);
            for text in names.iter().chain([&answer]) {
                self.questions.extend((text.len() as u16).to_be_bytes());
                self.questions.extend(text.0);
            }
        }
    }
}

impl<H: Hierarchy<'static>> Hierarchy<'static> for Recorder<'_, H> {
    fn is_interface(&mut self, class: Utf8<'static>) -> Result<bool, LoadFailed> {
        self.hierarchy.is_interface(class).inspect(|&answer| self.record(IS_INTERFACE, &[class], spell(answer)))
    }

    fn is_subclass(&mut self, class: Utf8<'static>, ancestor: Utf8<'static>) -> Result<bool, LoadFailed> {
        let answer = self.hierarchy.is_subclass(class, ancestor);
        answer.inspect(|&answer| self.record(IS_SUBCLASS, &[class, ancestor], spell(answer)))
    }

    fn common_superclass(&mut self, first: Utf8<'static>, second: Utf8<'static>) -> Result<Utf8<'static>, LoadFailed> {
        let answer = self.hierarchy.common_superclass(first, second);
        answer.inspect(|&answer| self.record(COMMON_SUPERCLASS, &[first, second], answer))
    }

    fn is_protected(
        &mut self,
        class: Utf8<'static>,
        name: Utf8<'static>,
        descriptor: Utf8<'static>,
    ) -> Result<bool, LoadFailed> {
        let answer = self.hierarchy.is_protected(class, name, descriptor);
        answer.inspect(|&answer| self.record(IS_PROTECTED, &[class, name, descriptor], spell(answer)))
    }

    fn checks_special_targets(&self) -> bool {
        self.hierarchy.checks_special_targets()
    }

    fn describe(&self, name: Utf8<'static>, descriptor: Utf8<'static>) -> String {
        self.hierarchy.describe(name, descriptor)
    }
}
