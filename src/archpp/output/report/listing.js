// A file's text as coloured lines.

const SYNTAX = new RegExp(
  [
    String.raw`(?<comment>//.*|/\*[^]*?(?:\*/|(?![^])))`,
    String.raw`(?<literal>"(?:[^"\\\n]|\\[^])*"|(?<!\w)'(?:[^'\\\n]|\\.){1,8}')`,
    String.raw`(?<directive>^[ \t]*#[ \t]*\w+)`,
  ].join("|"),
  "gm",
);

class Listing {
  constructor(text) {
    this.text = `${text}\n`;
    this.starts = [0, ...Array.from(this.text.matchAll(/\n/g), (match) => match.index + 1)];
    this.lineCount = this.starts.length - 1;
    this.tokens = Array.from(text.matchAll(SYNTAX), (match) => ({
      start: match.index,
      end: match.index + match[0].length,
      kind: Object.keys(match.groups).find((kind) => match.groups[kind]),
    }));
    this.nextToken = 0;
  }

  // Lines must be asked for in order. The number is drawn by the style sheet, so that it is never copied.
  line(number, finding) {
    const [start, end] = [this.starts[number - 1], this.starts[number]];
    const content = finding ? this.#marked(start, end, finding) : this.#painted(start, end);
    const line = element("div", { className: "line", tabIndex: -1 }, span("text", content));
    line.dataset.line = number;
    return line;
  }

  // A finding's columns count code points, not UTF-16 units.
  #marked(start, end, finding) {
    const characters = Array.from(this.text.slice(start, end - 1));
    const [from, to] = [0, finding.length].map(
      (length) => start + characters.slice(0, finding.column - 1 + length).join("").length,
    );
    return [this.#painted(start, from), element("mark", {}, this.#painted(from, to)), this.#painted(to, end)];
  }

  #painted(start, end) {
    const nodes = [];
    while (start < end) {
      const token = this.tokens[this.nextToken] ?? { start: end, end };
      const inside = token.start <= start;
      const stop = Math.min(end, inside ? token.end : token.start);
      nodes.push(inside ? span(token.kind, this.text.slice(start, stop)) : this.text.slice(start, stop));
      if (inside && stop === token.end) this.nextToken++;
      start = stop;
    }
    return nodes;
  }
}
