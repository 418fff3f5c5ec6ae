//! The names of flags, which depend on what they describe (JVMS 4.1, 4.5, 4.6, 4.7).

#[derive(Clone, Copy)]
pub enum Flagged {
    Class,
    Field,
    Method,
    Parameter,
    Module,
    Requires,
}

impl Flagged {
    /// The names of the bits that are set, in lower case and without `ACC_`.
    pub fn names(self, bits: u16) -> String {
        // From the lowest bit up. A dot is a bit without meaning.
        let names = match self {
            Flagged::Class => {
                "public private protected static final super . . . interface abstract . synthetic annotation enum module"
            }
            Flagged::Field => "public private protected static final . volatile transient . . . . synthetic . enum",
            Flagged::Method => {
                "public private protected static final synchronized bridge varargs native . abstract strict synthetic"
            }
            Flagged::Parameter => ". . . . final . . . . . . . synthetic . . mandated",
            Flagged::Module => ". . . . . open . . . . . . synthetic . . mandated",
            Flagged::Requires => ". . . . . transitive static_phase . . . . . synthetic . . mandated",
        };
        let set = names.split(' ').enumerate().filter(|&(bit, name)| bits >> bit & 1 != 0 && name != ".");
        set.map(|(_, name)| name).collect::<Vec<_>>().join(" ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_bit_has_a_name_for_each_context() {
        assert_eq!(Flagged::Class.names(0x4621), "public super interface abstract enum");
        assert_eq!(Flagged::Method.names(0x1161), "public synchronized bridge native synthetic");
        assert_eq!(Flagged::Field.names(0x00c2), "private volatile transient");
        assert_eq!(Flagged::Requires.names(0x8060), "transitive static_phase mandated");
    }
}
