import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { Parser } from 'htmlparser2';
import { html } from './html.js';

async function sanitized(source: string) {
  const checked = await html.sanitize!(source);
  return checked.kind === 'accepted' ? (checked.value as string) : checked.code;
}

describe('sanitising HTML', () => {
  it.each([
    '<h2>Title</h2><p style="text-align:center">A <strong>b</strong> <em>c</em> <s>d</s> <u>e</u><br />f</p><hr />',
    '<ul><li><p>One</p><ol start="3" type="a"><li><p>Two</p></li></ol></li></ul>',
    '<p><a target="_blank" rel="noopener noreferrer nofollow" href="https://example.com/?a=1&amp;b=2">x</a></p>',
    '<p><a href="mailto:a@example.com">x</a><a href="/about#team">y</a><a href="tel:+3312">z</a></p>',
    '<blockquote><p dir="rtl" lang="ar">مرحبا</p></blockquote>',
    '<pre><code class="language-ts">if (a &lt; b) {\n  run("&amp;");\n}</code></pre>',
    '<table style="min-width:50px"><colgroup><col style="width:25px" /></colgroup><tbody><tr><th colspan="2" rowspan="1" colwidth="25,30"><p>A</p></th></tr></tbody></table>',
    '<img src="/api/v1/media/00000000-0000-4000-8000-000000000000/a%20b.png" alt="" title="A" width="10" />',
  ])('keeps %s', async (source) => {
    expect(await sanitized(source)).toBe(source);
  });

  it.each([
    ['a<script>run()</script><style>*{}</style>b', 'ab'],
    ['<img src="a.png" onerror="run()">', '<img src="a.png" />'],
    ['<a href=" JaVa&#x09;script:run()">a</a>', '<a>a</a>'],
    ['<a href="data:text/html,a">a</a>', '<a>a</a>'],
    ['<iframe src="https://example.com/"></iframe><svg onload="run()">a</svg>', 'a'],
    ['<p style="position:fixed;width:100%" id="a" class="b">a</p>', '<p style="width:100%">a</p>'],
    ['<b>'.repeat(101), 'too_deep'],
    ['<x>'.repeat(300_000), 'too_deep'],
  ])('cleans case %#', async (source, result) => {
    expect(await sanitized(source)).toBe(result);
  });

  it('does not count tags that have closed, or that close by themselves, as depth', async () => {
    const flat = '<p>a<br><img src="a.png">'.repeat(200);
    expect((await sanitized(flat)).match(/<p>/g)).toHaveLength(200);
  });

  it('leaves no active markup in any mix of fragments', async () => {
    const tags = 'script style svg math xmp noscript textarea template title iframe a p img table';
    const fragments = [
      ...tags.split(' ').flatMap((tag) => [`<${tag}>`, `</${tag}>`, `<${tag} `]),
      ...['>', '"', "'", '<!--', '-->', '&lt;', '&gt;', '<![CDATA[', ' onload=a', ' title="', 'a'],
      ...[' href=javascript:a', ' src="javascript:a"', '&lt;script&gt;', '&lt;img onload=a&gt;'],
    ];
    const mixes = fc.array(fc.constantFrom(...fragments), { maxLength: 12 });
    const property = fc.asyncProperty(mixes, async (parts) => {
      const clean = await sanitized(parts.join(''));
      const onopentag = (name: string, attributes: Record<string, string>) => {
        expect(['a', 'p', 'img', 'table']).toContain(name);
        expect(Object.keys(attributes)).not.toContain('onload');
        expect(attributes.href ?? attributes.src ?? '').not.toMatch(/^javascript:/);
      };
      new Parser({ onopentag }).end(clean);
    });
    await fc.assert(property, { seed: 1, numRuns: 1000 });
  });
});
