//! Figures, their targets, and the Markdown table that shows them.

use std::time::Duration;

#[derive(Clone, Copy)]
pub(crate) struct Row {
    pub(crate) name: &'static str,
    unit: &'static str,
    target: Option<Target>,
}

#[derive(Clone, Copy)]
enum Target {
    /// The better peer's figure, divided by this.
    Share(u32),
    /// A fixed figure, and what it is.
    AtMost(f64, &'static str),
}

impl Row {
    pub(crate) const fn new(name: &'static str, unit: &'static str) -> Self {
        Self { name, unit, target: None }
    }

    pub(crate) const fn time(name: &'static str) -> Self {
        Self::new(name, "ms")
    }

    /// Aims for at most one `divisor`th of the better peer's figure.
    pub(crate) const fn share(self, divisor: u32) -> Self {
        Self { target: Some(Target::Share(divisor)), ..self }
    }

    pub(crate) const fn at_most(self, limit: f64, remark: &'static str) -> Self {
        Self { target: Some(Target::AtMost(limit, remark)), ..self }
    }

    /// About three significant digits.
    fn show(&self, figure: f64) -> String {
        let decimals = usize::from(figure < 100.0) + usize::from(figure < 10.0);
        format!("{figure:.decimals$} {}", self.unit)
    }
}

/// Prints each row as soon as it is measured.
pub(crate) struct Table {
    peers: usize,
}

impl Table {
    pub(crate) fn start(peers: Vec<String>) -> Self {
        let names: String = peers.iter().map(|peer| format!(" {peer} |")).collect();
        println!(
            "| Figure | deepcode | over ACP |{names} Share of the better peer | Target | Met |"
        );
        println!("|---|{}---|---|", "---:|".repeat(peers.len() + 3));
        Self { peers: peers.len() }
    }

    /// `ours` is over LSP and then over ACP. The worse one is held to the target.
    pub(crate) fn print(&self, row: &Row, ours: &[f64], theirs: &[f64]) {
        let best = theirs.iter().copied().reduce(f64::min);
        let (target, limit) = match row.target {
            Some(Target::Share(by)) => (format!("1/{by}"), best.map(|best| best / f64::from(by))),
            Some(Target::AtMost(limit, remark)) => (row.show(limit) + remark, Some(limit)),
            None => (String::new(), None),
        };
        let mut cells = vec![row.name.to_owned()];
        cells.extend(ours.iter().map(|figure| row.show(*figure)));
        cells.resize(3, String::new());
        let ours = ours.iter().copied().fold(f64::MIN, f64::max);
        cells.extend(theirs.iter().map(|figure| row.show(*figure)));
        cells.resize(3 + self.peers, String::new());
        cells.push(best.map(|best| format!("1/{:.1}", best / ours)).unwrap_or_default());
        cells.push(target);
        cells.push(limit.map_or("", |limit| if ours <= limit { "yes" } else { "**no**" }).into());
        println!("| {} |", cells.join(" | "));
    }
}

/// The median, in milliseconds.
pub(crate) fn median(times: impl IntoIterator<Item = Duration>) -> f64 {
    let mut times = Vec::from_iter(times);
    times.sort();
    times.get(times.len() / 2).expect("nothing was measured").as_secs_f64() * 1000.0
}
