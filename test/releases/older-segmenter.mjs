// Stands in for an older Node, whose ICU splits the same text into other words.
Object.defineProperty(process.versions, 'icu', { value: '60.1' });

const { Segmenter } = Intl;
Intl.Segmenter = class extends Segmenter {
  constructor() {
    super('en', { granularity: 'grapheme' });
  }
};
