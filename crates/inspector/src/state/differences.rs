//! Turns successive states into JSON merge patches (RFC 7386), without rebuilding the records that have not changed.

use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Map, Value};

/// A table of the state, and a key in it of one number or two.
pub type Key = (&'static str, u32, Option<usize>);

struct Record {
    value: Value,
    fingerprint: u64,
    is_kept: bool,
}

#[derive(Default)]
pub struct Differences {
    /// A record lasts for as long as every state has it.
    records: FxHashMap<Key, Record>,
    /// A definition is written once and never removed.
    definitions: FxHashSet<(&'static str, u32)>,
    members: Map<String, Value>,
    patch: Map<String, Value>,
}

/// Stands for everything that a record is made from.
pub fn fingerprint(inputs: impl Hash) -> u64 {
    std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::default().hash_one(inputs)
}

impl Differences {
    /// Keeps the record as it is if it was made from the same inputs, and says whether it was.
    pub fn keep(&mut self, key: Key, fingerprint: u64) -> bool {
        let record = self.records.get_mut(&key).filter(|record| record.fingerprint == fingerprint);
        record.map(|record| record.is_kept = true).is_some()
    }

    pub fn put(&mut self, key: Key, fingerprint: u64, value: Value) {
        if let Some(change) = difference(self.records.get(&key).map_or(&Value::Null, |old| &old.value), &value) {
            write(&mut self.patch, key, change);
        }
        self.records.insert(key, Record { value, fingerprint, is_kept: true });
    }

    /// True only the first time, and the caller must then [`define`](Self::define) it.
    pub fn lacks(&mut self, table: &'static str, id: u32) -> bool {
        self.definitions.insert((table, id))
    }

    pub fn define(&mut self, table: &'static str, id: impl ToString, value: Value) {
        self.patch.entry(table).or_insert(Value::Null)[id.to_string()] = value;
    }

    /// Sets a member of the state itself.
    pub fn set(&mut self, name: &str, value: Value) {
        let old = self.members.entry(name).or_insert(Value::Null);
        self.patch.extend(difference(old, &value).map(|change| (name.into(), change)));
        *old = value;
    }

    /// Removes the records that were neither kept nor put since the last call, and returns the patch.
    pub fn finish(&mut self) -> Value {
        self.records.retain(|&key, record| {
            if !record.is_kept {
                write(&mut self.patch, key, Value::Null);
            }
            std::mem::take(&mut record.is_kept)
        });
        std::mem::take(&mut self.patch).into()
    }
}

fn write(patch: &mut Map<String, Value>, (table, id, index): Key, change: Value) {
    let key = index.map_or(id.to_string(), |index| format!("{id}/{index}"));
    patch.entry(table).or_insert(Value::Null)[key] = change;
}

/// A null member is one that is absent, as in a patch.
fn difference(old: &Value, new: &Value) -> Option<Value> {
    let Value::Object(members) = new else { return (old != new).then(|| new.clone()) };
    let changed = members.iter().filter_map(|(name, new)| Some((name.clone(), difference(&old[name], new)?)));
    let before = old.as_object().into_iter().flatten();
    let removed = before.filter(|(name, old)| !old.is_null() && !members.contains_key(*name));
    let changes: Map<_, _> = changed.chain(removed.map(|(name, _)| (name.clone(), Value::Null))).collect();
    (!changes.is_empty() || !old.is_object()).then(|| changes.into())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_patch_holds_only_what_changed() {
        let mut differences = Differences::default();
        differences.put(("frames", 1, Some(0)), 1, json!({ "bci": 0, "stack": [], "gone": 1, "absent": null }));
        differences.put(("objects", 7, None), 1, json!({ "size": 16 }));
        differences.put(("objects", 8, None), 1, json!({ "size": 24 }));
        assert_eq!(differences.finish()["frames"], json!({ "1/0": { "bci": 0, "stack": [], "gone": 1 } }));

        assert!(!differences.keep(("frames", 1, Some(0)), 2) && differences.keep(("objects", 7, None), 1));
        differences.put(("frames", 1, Some(0)), 2, json!({ "bci": 1, "stack": [] }));
        let expected = json!({ "frames": { "1/0": { "bci": 1, "gone": null } }, "objects": { "8": null } });
        assert_eq!(differences.finish(), expected);
    }
}
