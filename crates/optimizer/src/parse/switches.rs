//! Turns a switch into comparisons, a binary search or a jump table.

use siphon_classfile::Switch;

use super::*;

/// A switch compares with at most this many keys before it uses a table or a search.
const FEW_KEYS: usize = 3;
/// The most table entries for each key.
const SPARSENESS: i64 = 12;

/// Where a key leads, or `None` if the profile never went there; and its share of the executions.
type Target = (Option<Bci>, f32);

impl<P: Program> Parser<'_, P> {
    pub(super) fn switch(&mut self, switch: Switch<'_>) -> Step {
        let key = self.pop();
        if let Some(key) = self.graph.as_number(key) {
            let case = switch.cases().find(|case| i64::from(case.0) == key);
            return self.goto(case.map_or(switch.default(), |case| case.1));
        }
        let mut counts = self.program.switch(self.site());
        counts.resize(switch.cases().len() + 1, 0);
        let total = counts.iter().map(|&count| count as f32).sum::<f32>().max(1.0);
        // A target is worth keeping for all its keys if any of them was seen.
        let mut seen: Vec<_> = switch.targets().zip(&counts).filter(|(_, n)| **n > 0).map(|(to, _)| to).collect();
        seen.sort_unstable();
        let target = |bci: Bci, count: u32| -> Target {
            (
                Some(bci).filter(|bci| !self.frame.is_profiled || seen.binary_search(bci).is_ok()),
                (count as f32 + 0.001) / total,
            )
        };
        let mut default = target(switch.default(), counts[counts.len() - 1]);
        let mut cases = Vec::new();
        for ((key, bci), &count) in switch.cases().zip(&counts) {
            match target(bci, count) {
                (to, share) if to == default.0 => default.1 += share,
                target => cases.push((key, target)),
            }
        }
        self.search(key, &mut cases, default)
    }

    fn goto_case(&mut self, target: Option<Bci>) -> Step {
        match target {
            Some(target) => self.goto(target),
            None => self.unexpected(),
        }
    }

    fn search(&mut self, key: Value, cases: &mut [(i32, Target)], (default, default_share): Target) -> Step {
        let share_of = |cases: &[(i32, Target)]| cases.iter().map(|(_, target)| target.1).sum::<f32>();
        let total = default_share + share_of(cases);
        if cases.len() <= FEW_KEYS {
            cases.sort_by(|(_, a), (_, b)| b.1.total_cmp(&a.1));
            for (index, &(value, (target, share))) in cases.iter().enumerate() {
                let value = self.int(value);
                let matches = self.condition(Relation::Eq, key, value);
                let probability = share / (default_share + share_of(&cases[index..]));
                match (target, default) {
                    (None, _) => self.expect(!matches)?,
                    (_, None) if index + 1 == cases.len() => {
                        self.expect(matches).and_then(|()| self.goto_case(target))?
                    }
                    _ => self.when(matches, probability, |parser| parser.goto_case(target))?,
                }
            }
            return self.goto_case(default);
        }
        if i64::from(cases[cases.len() - 1].0) - i64::from(cases[0].0) <= SPARSENESS * cases.len() as i64 {
            return self.jump_table(key, cases, (default, default_share), total);
        }
        let (below, above) = cases.split_at_mut(cases.len() / 2);
        let (pivot, default) = (self.int(above[0].0), (default, default_share / 2.0));
        let is_below = self.condition(Relation::Lt, key, pivot);
        self.when(is_below, (default.1 + share_of(below)) / total, |parser| parser.search(key, below, default))?;
        self.search(key, above, default)
    }

    fn jump_table(&mut self, key: Value, cases: &[(i32, Target)], default: Target, total: f32) -> Step {
        let low = cases[0].0;
        let (mut targets, mut table) = (vec![default], vec![0; (cases[cases.len() - 1].0 - low) as usize + 1]);
        for &(value, (target, share)) in cases {
            let index = targets.iter().position(|known| known.0 == target).unwrap_or_else(|| {
                targets.push((target, 0.0));
                targets.len() - 1
            });
            targets[index].1 += share;
            table[(value - low) as usize] = index as u16;
        }
        let index = self.with_number(BinaryOp::Sub, key, low.into());
        let (frequency, path) = (self.frequency(), self.take_path()?);
        self.graph[path.block].exit = Exit::Switch(index, table.into());
        for (target, share) in targets {
            let block = self.graph.add_block(path.block, frequency * share / total);
            self.graph.add_edge(path.block, block);
            self.path = Path { block, ..path.clone() };
            self.goto_case(target);
        }
        None
    }
}
