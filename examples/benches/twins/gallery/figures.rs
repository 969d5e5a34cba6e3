//! The gallery's results for the book: a Markdown table and an SVG chart.

use super::Measured;
use super::ceilings::Ceilings;

pub fn table(card: &str, ceilings: &Ceilings, rows: &[Measured]) -> String {
    let mut text =
        "| Kernel | Peer | warpsmith, ms | Peer, ms | Ratio | Ceiling |\n|---|---|---|---|---|---|\n".to_owned();
    for Measured { case, times } in rows {
        let (ours, theirs) = (times.ours.median_ms, times.twin.median_ms);
        let (ratio, share) = (times.ratio(), ceilings.share(case.work, ours));
        text += &format!("| {} | {} | {ours:.4} | {theirs:.4} | {ratio:.2} | {share} |\n", case.title, case.peer);
    }
    text + &format!("\nOne run on an {card}, whose ceilings were {ceilings}.\n")
}

const WIDTH: f64 = 720.0;
/// Where the bars start, and how long the longest may be.
const LEFT: f64 = 250.0;
const SPAN: f64 = 330.0;
const TOP: f64 = 76.0;
const ROW: f64 = 30.0;

/// A bar for each ratio, and a line at 1. An image cannot see the page's theme, so it brings its own background.
pub fn chart(card: &str, rows: &[Measured]) -> String {
    let scale = SPAN / rows.iter().map(|row| row.times.ratio()).fold(1.0, f64::max);
    let (bottom, parity) = (TOP + ROW * rows.len() as f64, LEFT + scale);
    let (height, card) = (bottom + 18.0, escaped(card));
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="13" fill="#1f2328">
<rect width="{WIDTH}" height="{height}" rx="8" fill="#f6f8fa"/>
<text x="20" y="28" font-size="15" font-weight="bold">warpsmith's time over its peer's</text>
<text x="20" y="47" fill="#59636e">Shorter is faster. {card}.</text>
<text x="{parity:.1}" y="{}" text-anchor="middle" fill="#59636e">peer = 1</text>
"##,
        TOP - 8.0
    );
    for (i, Measured { case, times }) in rows.iter().enumerate() {
        let (top, ratio) = (TOP + ROW * i as f64 + 5.0, times.ratio());
        let (baseline, title, peer) = (top + 14.5, escaped(case.title), escaped(case.peer));
        let (length, title_end, label) = (ratio * scale, LEFT - 10.0, LEFT + SPAN + 10.0);
        svg += &format!(
            r##"<text x="{title_end}" y="{baseline}" text-anchor="end">{title}</text>
<rect x="{LEFT}" y="{top}" width="{length:.1}" height="20" fill="#3b7dd8"/>
<text x="{label}" y="{baseline}"><tspan font-weight="bold">{ratio:.2}</tspan> {peer}</text>
"##
        );
    }
    svg + &format!("<path d=\"M{parity:.1} {TOP}V{bottom}\" stroke=\"#1f2328\" stroke-dasharray=\"4 3\"/>\n</svg>\n")
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}
