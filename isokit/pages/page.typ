// One page. Its content arrives as data, a tree of [kind, ...], and no part of it is ever evaluated.
#let (nodes, font, size, ink, paper, room) = json(bytes(sys.inputs.page))
#set page(width: auto, height: auto, margin: 14pt, fill: rgb(paper))
#set text(font: (font, "DejaVu Sans"), size: size * 1pt, fill: rgb(ink), hyphenate: false, ligatures: false)
#set table(stroke: 0.5pt + rgb(ink), inset: 0.4em)
#set math.mat(delim: none)
#show raw: set text(size: size * 0.9pt)

#let build(node) = {
  if type(node) == str { return node }
  let (kind, ..rest) = node
  if kind == "code" { return raw(rest.first()) }
  if kind == "symbol" { return rest.first().clusters().map(sign => $#symbol(sign)$.body).join() }
  if kind == "accent" { return math.accent(build(rest.first()), rest.last()) }
  if kind in ("table", "matrix") {
    let rows = rest.map(row => row.map(build))
    return if kind == "matrix" { math.mat(..rows) } else { table(columns: rows.first().len(), ..rows.flatten()) }
  }
  let parts = rest.map(part => if part != none { build(part) })
  let all = [#parts.join()]
  let wrappers = (
    inline: math.equation, display: math.equation.with(block: true), fenced: math.lr,
    overline: math.overline, underline: math.underline, overbrace: math.overbrace,
    underbrace: math.underbrace, sqrt: math.sqrt, limits: math.limits, op: math.op,
    bold: math.bold, upright: math.upright, boxed: rect.with(stroke: 0.5pt + rgb(ink)),
  )
  if kind in wrappers { wrappers.at(kind)(all) }
  else if kind == "frac" { math.frac(..parts) }
  else if kind == "stack" { math.vec(delim: none, ..parts) }
  else if kind == "root" { math.root(..parts.rev()) }
  else if kind == "attach" { math.attach(parts.at(0), b: parts.at(1), t: parts.at(2)) }
  else { all }
}

// The page widens for anything that cannot be broken, so that nothing is clipped.
#context {
  let parts = nodes.map(build)
  let fixed = parts.filter(part => type(part) != str).map(part => measure(part).width)
  let width = calc.max(room * 1pt, ..fixed)
  let body = block(width: width, parts.join())
  // Models that cut a picture into tiles refuse or crush a very thin one.
  block(height: calc.max(measure(body).height, width / 4), breakable: false, body)
}
