//! What each thread waits for, and the cycles among such waits.

use siphon_runtime::thread::{OWNABLE_SYNCHRONIZER, PARK_BLOCKER, ThreadStatus, World};
use siphon_runtime::{KnownField, Raw, Reference};

use super::live::Live;

pub static EXCLUSIVE_OWNER: KnownField<Reference> = KnownField::new(&OWNABLE_SYNCHRONIZER, "exclusiveOwnerThread");

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    Entry,
    Notification,
    Parked,
}

/// The object that holds a thread up, and the `Thread` that owns it.
pub struct Obstacle<'a> {
    pub lock: Raw<'a>,
    pub owner: Option<Raw<'a>>,
    pub reason: Reason,
}

impl<'a> Obstacle<'a> {
    pub fn of(world: &'a World, live: Live<'a>) -> Option<Obstacle<'a>> {
        let is = |status: ThreadStatus| live.status() == status as i32;
        if is(ThreadStatus::Parked) || is(ThreadStatus::ParkedTimed) {
            let lock = live.object.reference(&PARK_BLOCKER)?;
            let owner =
                OWNABLE_SYNCHRONIZER.is_supertype_of(lock.class()).then(|| lock.reference(&EXCLUSIVE_OWNER)).flatten();
            return Some(Obstacle { lock, owner, reason: Reason::Parked });
        }
        let lock = world.monitor_awaited(live.thread)?;
        let owner = world.monitor_owner(lock).and_then(|owner| Live::of(world, owner)).map(|owner| owner.object);
        Some(Obstacle {
            lock,
            owner,
            reason: if is(ThreadStatus::Blocked) { Reason::Entry } else { Reason::Notification },
        })
    }
}

/// Nothing lists the locks of `java.util.concurrent`, so this searches the heap.
pub fn owned_synchronizers<'a>(world: &'a World) -> Vec<Raw<'a>> {
    let mut owned = Vec::new();
    let is_owned = |object: &Raw| {
        OWNABLE_SYNCHRONIZER.is_supertype_of(object.class()) && object.reference(&EXCLUSIVE_OWNER).is_some()
    };
    world.for_each_object(|object, _| owned.extend(Some(object).filter(is_owned)));
    owned
}

/// The cycles of a graph where each has at most one successor.
fn cycles(successors: &[Option<usize>]) -> Vec<Vec<usize>> {
    let (mut reached_from, mut found) = (vec![None; successors.len()], Vec::new());
    for start in 0..successors.len() {
        let mut walk = std::iter::successors(Some(start), |&node| successors[node]);
        let Some(repeat) = walk.find(|&node| {
            let is_known = reached_from[node].is_some();
            reached_from[node].get_or_insert(start);
            is_known
        }) else {
            continue;
        };
        if reached_from[repeat] == Some(start) {
            found.push(
                std::iter::successors(Some(repeat), |&node| successors[node].filter(|&next| next != repeat)).collect(),
            );
        }
    }
    found
}

/// Each cycle of threads that wait for one another, for one of these reasons.
pub fn deadlocks<'a>(world: &'a World, reasons: &[Reason]) -> Vec<Vec<Live<'a>>> {
    let all: Vec<Live> = Live::all(world).collect();
    let successor = |&live| {
        let owner = Obstacle::of(world, live).filter(|obstacle| reasons.contains(&obstacle.reason))?.owner?;
        all.iter().position(|other| other.object == owner)
    };
    let successors: Vec<_> = all.iter().map(successor).collect();
    cycles(&successors).into_iter().map(|cycle| cycle.into_iter().map(|index| all[index]).collect()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_only_leads_to_a_cycle_is_not_on_it() {
        let successors = [Some(1), Some(2), Some(1), Some(2), None, Some(4), Some(6)];
        assert_eq!(cycles(&successors), [vec![1, 2], vec![6]]);
    }
}
