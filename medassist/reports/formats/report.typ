// The pages of the PDF export. pdf.py supplies the data.
#let report = json(bytes(sys.inputs.words)) + json(bytes(sys.inputs.layout))
#let navy = rgb("1f3a5f")
#let grey = luma(85)
#let red = rgb("b3261e")
#let rule = 0.5pt + luma(170)
#let status = text(weight: "bold", fill: if report.in_force { navy } else { red }, report.status)

// A word wider than its column may break anywhere, or it would run off the page.
// Not a show rule: Typst gives up on a paragraph in which one matches 512 times.
#let wrapped(width, words) = context {
  let done = 0
  for word in words.matches(regex("[^\s\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]{12,}")) {
    if measure(word.text).width > width {
      words.slice(done, word.start) + word.text.clusters().chunks(6).map(c => box(c.join())).join()
      done = word.end
    }
  }
  words.slice(done)
}

#set document(title: report.title)
// Without ligatures, the text is searched and copied as it was typed.
#set text(font: report.fonts, size: 9.5pt, ligatures: false, kerning: report.kerning)
#set text(overhang: false, cjk-latin-spacing: none)
#set par(leading: 0.7em)
#set page(
  width: report.paper_mm.at(0) * 1mm,
  height: report.paper_mm.at(1) * 1mm,
  margin: (x: 20mm, top: 22mm, bottom: if report.notices.len() > 1 { 34mm } else { 26mm }),
  background: if report.stamp != "" {
    rotate(-45deg, text(calc.min(110pt, 720pt / report.stamp.len()), luma(240), weight: "bold", report.stamp))
  },
  header: context if here().page() > 1 {
    set text(8pt, grey)
    grid(columns: (1fr, auto), column-gutter: 6mm, wrapped(110mm, report.running_head), status)
  },
  footer-descent: 5mm,
  footer: context {
    set text(7pt, grey)
    grid(
      columns: (1fr, auto),
      column-gutter: 8mm,
      inset: (top: 2mm),
      grid.hline(stroke: rule),
      // One sentence to a line.
      wrapped(140mm, report.notices.join("\n").replace("). ", ").\n")),
      "Page " + str(here().page()) + " of " + str(counter(page).final().first()),
    )
  },
)
#show heading: set text(fill: navy)
#show heading.where(level: 1): set text(12pt)
#show heading.where(level: 2): set text(10pt)
#show heading.where(level: 2): set block(above: 5.5mm, below: 2.6mm)

#let logo = if report.logo != none {
  context {
    let picture = image(bytes(report.logo), height: 16mm)
    if measure(picture).width > 45mm { image(bytes(report.logo), width: 45mm) } else { picture }
  }
}
#grid(
  columns: (1fr, auto),
  column-gutter: 6mm,
  align: horizon,
  inset: (bottom: 3mm),
  {
    text(14pt, navy, weight: "bold", wrapped(115mm, if report.institution == "" { "Radiology" } else { report.institution }))
    for line in report.address { linebreak() + text(8.5pt, grey, wrapped(115mm, line)) }
  },
  logo,
  grid.hline(stroke: 1.2pt + navy),
)
#grid(columns: (1fr, auto), align: bottom, heading(report.title), status)

#let column(rows) = grid(
  columns: (23mm, 1fr),
  row-gutter: 2.4mm,
  ..rows.map(((label, value)) => (text(grey, label), wrapped(54mm, value))).flatten(),
)
#block(width: 100%, inset: 3mm, stroke: rule, {
  set text(9pt)
  grid(columns: (1fr, 1fr), column-gutter: 4mm, ..report.details.map(column))
})

#for (title, body) in report.sections {
  heading(level: 2, title)
  par(wrapped(165mm, body))
}

#block(above: 7mm, breakable: false, emph(wrapped(165mm, report.signed)))
#if report.font_note != "" { par(text(8pt, grey, report.font_note)) }

#if report.captions.len() > 0 {
  heading(level: 2, "Key images")
  grid(
    columns: (1fr, 1fr),
    gutter: 4mm,
    align: center,
    ..report.images.zip(report.captions).map((((svg, width, height), caption)) => block(breakable: false, stack(
      spacing: 2mm,
      image(bytes(svg), width: width * 1mm, height: height * 1mm, fit: "stretch"),
      text(8pt, grey, wrapped(78mm, caption)),
    ))),
  )
}
