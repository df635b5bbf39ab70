import { describe, expect, it } from '@jest/globals';
import { cleanPaste } from './paste.js';

const wordItem = (level: number, marker: string, text: string) =>
  `<p class=MsoListParagraph style='text-indent:-18pt;mso-list:l0 level${level} lfo1'><![if !supportLists]><span style='font-family:Symbol'><span style='mso-list:Ignore'>${marker}<span>&nbsp;&nbsp;</span></span></span><![endif]>${text}<o:p></o:p></p>\n`;

describe('pasted HTML', () => {
  it('has real lists where Word copied paragraphs', () => {
    const items = [
      wordItem(1, '·', 'Tea'),
      wordItem(2, 'a.', 'Green'),
      wordItem(1, '·', 'Milk'),
      wordItem(1, '1.', 'Boil'),
    ];
    expect(
      cleanPaste(
        `<html><head><style>p{color:red}</style></head><body>${items.join('')}</body></html>`,
      ).html,
    ).toBe('<ul><li>Tea<ol><li>Green</li></ol></li><li>Milk</li></ul><ol><li>Boil</li></ol>');
  });

  it('has the emphasis that Google Docs writes as styles', () => {
    const html =
      '<b style="font-weight:normal"><p dir="ltr"><span style="font-weight:700;font-style:italic">Both</span><a href="https://a.test/"><span style="font-weight:400;text-decoration:underline">link</span></a></p></b>';
    expect(cleanPaste(html).html).toBe(
      '<p><em><strong>Both</strong></em><a href="https://a.test/">link</a></p>',
    );
  });

  it('has no script, and counts the pictures that it leaves out', () => {
    const html =
      '<script>a()</script><img src="file:///c.png"><img src="data:image/png,x"><img src="https://a.test/b.png" onerror="a()">';
    expect(cleanPaste(html)).toEqual({
      html: '<img src="https://a.test/b.png" />',
      lostPictures: 2,
    });
  });
});
