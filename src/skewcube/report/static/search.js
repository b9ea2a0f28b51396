// Reading what is typed in the search box. A condition is matched whole, and a word from its start.

const OPERATOR = /^(?:[<>!]?=|[<>])$/;

// Lower case, with one space around each word and operator, so that "a=B" reads as "a = b".
const tokensOf = (text) =>
  text
    .toLowerCase()
    .replaceAll("==", "=")
    .replaceAll("≤", "<=")
    .replaceAll("≥", ">=")
    .match(/[<>!]=|[<>=]|(?:(?!!=)[^\s<>="'])+/g) ?? [];
const spaced = (tokens) => ` ${tokens.join(" ")} `;

// What a condition says, in each way that it may be asked for: a range by either end, a set by a value.
function spellingsOf({ text }) {
  const [, start, from, ranged, upTo, end] = /^(.+?) <(=?) (.+) <(=?) (.+)$/.exec(text) ?? [];
  const ends = ranged ? [`${start} <${from} ${ranged}`, `${ranged} >${from} ${start}`, `${ranged} <${upTo} ${end}`] : [];
  const [, name, negated, listed] = /^(.+?) (not )?in \{(.+)\}$/.exec(text) ?? [];
  const values = listed?.match(/"(?:[^"\\]|\\.)*"|[^, ][^,]*/g) ?? [];
  const members = values.map((value) => `${name} ${negated ? "!=" : "="} ${value}`);
  return [text, ...ends, ...members].map(tokensOf).map(spaced);
}

class Search {
  constructor(conditions) {
    this.conditions = conditions;
  }

  // For each term of a query, the conditions that meet it. A finding needs one of each.
  terms(query) {
    const tokens = tokensOf(query);
    const terms = [];
    while (tokens.length) {
      if (tokens[0] === "and") tokens.shift();
      else terms.push(this.takeCondition(tokens) ?? this.takePart(tokens) ?? this.takeWord(tokens));
    }
    return terms;
  }

  meeting(test) {
    this.spellings ??= this.conditions.map(spellingsOf);
    return new Set(this.conditions.filter(({ id }) => this.spellings[id].some(test)));
  }

  // The longest whole condition that the tokens begin with.
  takeCondition(tokens) {
    for (let length = tokens.length; length > 1; length--) {
      const wanted = spaced(tokens.slice(0, length));
      const met = this.meeting((spelling) => spelling === wanted);
      if (met.size) {
        tokens.splice(0, length);
        return met;
      }
    }
  }

  // A condition that is half typed, or that no finding has. A number is never the start of another.
  takePart(tokens) {
    if (!tokens.slice(0, 2).some((token) => OPERATOR.test(token)) && !["is", "has"].includes(tokens[1])) return;
    const end = tokens.indexOf("and");
    const part = spaced(tokens.splice(0, end < 0 ? tokens.length : end));
    const wanted = /[\d<>=] $/.test(part) ? part : part.trimEnd();
    return this.meeting((spelling) => spelling.includes(wanted));
  }

  // A word that starts none of the words of any condition may lie inside one.
  takeWord(tokens) {
    const word = tokens.shift();
    const starts = (before, at, parts) => at < parts.length - 1 && !/[\p{L}\p{N}]$/u.test(before);
    const met = this.meeting((spelling) => spelling.split(word).some(starts));
    return met.size ? met : this.meeting((spelling) => spelling.includes(word));
  }
}
