//! Some rows of the race as bars, in colours that show on a light page and on a dark one.

use std::fmt::Write;

const OURS: &str = "#2f81f7";
const GREY: &str = "#7d8590";
const COLUMNS: usize = 2;
const PANEL: (usize, usize) = (390, 88);
const NAME_WIDTH: usize = 70;
const LONGEST_BAR: f64 = 220.0;
const LINE_HEIGHT: usize = 17;

/// One figure: for each agent, ours first, its value and how that is written.
pub(crate) struct Panel {
    pub(crate) title: &'static str,
    pub(crate) bars: Vec<(f64, String)>,
}

pub(crate) fn svg(agents: &[String], panels: &[Panel]) -> String {
    let (width, height) = (COLUMNS * PANEL.0, panels.len().div_ceil(COLUMNS) * PANEL.1);
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}' \
         viewBox='0 0 {width} {height}' font-family='sans-serif' font-size='13' fill='{GREY}'>\n"
    );
    for (place, Panel { title, bars }) in panels.iter().enumerate() {
        let (x, top) = (place % COLUMNS * PANEL.0, place / COLUMNS * PANEL.1 + LINE_HEIGHT);
        let _ = writeln!(svg, "<text x='{x}' y='{top}' font-weight='bold'>{title}</text>");
        let most = bars.iter().map(|(value, _)| *value).fold(0.0, f64::max);
        for (line, (agent, (value, label))) in agents.iter().zip(bars).enumerate() {
            let (name, colour) =
                (agent.split(' ').next().unwrap(), if line == 0 { OURS } else { GREY });
            let (start, y) = (x + NAME_WIDTH, top + (line + 1) * LINE_HEIGHT);
            let length = (value / most * LONGEST_BAR).ceil() as usize;
            let _ = writeln!(
                svg,
                "<g fill='{colour}'><text x='{x}' y='{y}'>{name}</text>\
                 <rect x='{start}' y='{}' width='{length}' height='11'/>\
                 <text x='{}' y='{y}'>{label}</text></g>",
                y - 10,
                start + length + 6,
            );
        }
    }
    svg + "</svg>\n"
}
