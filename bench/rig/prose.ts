const VOCABULARY = 30_000;
const LETTERS = 'etaoinshrdlcumwfgypbvkjx';

/** The nth most common word. Common ones are short. */
function wordAt(rank: number): string {
  let word = '';
  for (let rest = rank * 577 + 24; rest > 0; rest = Math.floor(rest / LETTERS.length)) {
    word += LETTERS.charAt(rest % LETTERS.length);
  }
  return word;
}

/** Made-up words whose frequencies follow Zipf's law, as a language's do. None has a `q` or a `z`. */
export function prose(length: number): string {
  let text = '';
  while (text.length < length) text += `${wordAt(Math.floor(VOCABULARY ** Math.random()))} `;
  return text.slice(0, length);
}
