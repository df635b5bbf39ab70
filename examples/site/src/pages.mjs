import { PAGE_SIZE } from './cms.mjs';
import { WORDS } from './words.mjs';

/** Text that is HTML already. Any other value is escaped where it goes into a page. */
class Html extends String {}

function toHtml(value) {
  if (Array.isArray(value)) return value.map(toHtml).join('');
  if (value instanceof Html) return value;
  return String(value || '').replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);
}

const markup = (parts, ...values) => new Html(String.raw({ raw: parts }, ...values.map(toHtml)));

/** For rich text with the format `html`, which the CMS sanitises on every write. */
const richText = (text) => markup`<div class="prose">${new Html(text ?? '')}</div>`;

/** A file that is private, or that a draft lacks, is null. */
function image(file, sizes, widths = [480, 768, 1280, 1920]) {
  if (!file) return '';
  const srcset = file.has_sizes && widths.map((w) => `${file.url}?w=${w} ${w}w`).join(', ');
  return markup`<img src="${file.url}" srcset="${srcset}" sizes="${sizes}"
    width="${file.width}" height="${file.height}" alt="${file.alt_text}">`;
}

/** The pages of one request, in its locale. */
export class Pages {
  constructor(locale, url) {
    this.locale = locale;
    this.url = url;
    this.words = WORDS[locale];
  }

  home({ title, blocks }) {
    return this.layout(title, markup`<h1 class="motto">${title}</h1>${this.blocks(blocks)}`);
  }

  articles(list) {
    const { articles: title } = this.words;
    return this.layout(title, markup`<h1>${title}</h1>${this.list(list)}`);
  }

  search(q, list) {
    const { search, found } = this.words;
    const title = q ? `“${q}”` : search;
    return this.layout(
      title,
      markup`<h1>${title}</h1><p class="summary">${found(list.total)}</p>${this.list(list)}`,
    );
  }

  category({ name, description, articles }) {
    return this.layout(
      name,
      markup`<h1>${name}</h1><p class="summary">${description}</p>${this.grid(articles)}`,
    );
  }

  article(article) {
    const { title, summary, author, published_at, resolved_locale = this.locale } = article;
    const day =
      published_at && new Date(published_at).toLocaleDateString(this.locale, { dateStyle: 'long' });
    return this.layout(
      title,
      markup`${resolved_locale !== this.locale && markup`<p class="notice">${this.words.untranslated}</p>`}
      <article lang="${resolved_locale}">
        <header>
          ${this.kicker(article)}
          <h1>${title}</h1>
          <p class="summary">${summary}</p>
          <p class="byline">
            ${image(author?.avatar, '40px', [160])} <b>${author?.name}</b>
            <time datetime="${published_at}">${day}</time>
          </p>
        </header>
        ${image(article.cover, '(min-width: 72rem) 68rem, 100vw')}
        ${richText(article.body)} ${this.blocks(article.blocks)}
      </article>`,
    );
  }

  problem(status) {
    const title = this.words.problems[status] ?? this.words.problems.other;
    return this.layout(title, markup`<h1>${title}</h1>`);
  }

  blocks(blocks) {
    return (blocks ?? []).map((block) => this.block(block));
  }

  /** A component that is added in the console is left out until it has a case here. */
  block(block) {
    switch (block._type) {
      case 'prose':
        return richText(block.text);
      case 'quote':
        return markup`<figure class="quote">
          <blockquote>${block.text}</blockquote><figcaption>${block.source}</figcaption>
        </figure>`;
      case 'picture':
        return markup`<figure>
          ${image(block.image, '(min-width: 72rem) 68rem, 100vw')}
          <figcaption>${block.caption}</figcaption>
        </figure>`;
      case 'lead_story':
        return block.article && this.card(block.article, 'lead', '(min-width: 48rem) 60vw, 100vw');
      case 'story_grid':
        return markup`<section><h2>${block.heading}</h2>${this.grid(block.articles)}</section>`;
      case 'category_list': {
        const items = block.categories?.map(
          ({ name, slug, description }) => markup`<div>
            <h3><a href="${this.link('categories', slug)}">${name}</a></h3><p>${description}</p>
          </div>`,
        );
        return markup`<section><h2>${block.heading}</h2><div class="grid">${items}</div></section>`;
      }
    }
  }

  list({ articles, total, page }) {
    const to = (number, text) => {
      const query = new URLSearchParams(this.url.search);
      query.set('page', number);
      return markup`<a href="?${query}">${text}</a>`;
    };
    return markup`${this.grid(articles)}
      <nav class="pages">
        ${page > 1 && to(page - 1, this.words.previous)}
        ${page * PAGE_SIZE < total && to(page + 1, this.words.next)}
      </nav>`;
  }

  grid(articles) {
    const cards = articles?.map((each) => this.card(each, '', '(min-width: 48rem) 33vw, 100vw'));
    return markup`<div class="grid">${cards}</div>`;
  }

  card(article, kind, sizes) {
    return markup`<div class="card ${kind}">
      ${image(article.cover, sizes)}
      <div>
        ${this.kicker(article)}
        <h3><a href="${this.link('articles', article.slug)}">${article.title}</a></h3>
        <p>${article.summary}</p>
      </div>
    </div>`;
  }

  kicker({ categories }) {
    const links = categories?.map(
      ({ name, slug }) => markup`<a href="${this.link('categories', slug)}">${name}</a>`,
    );
    return markup`<p class="kicker">${links}</p>`;
  }

  link(...parts) {
    return `/${[this.locale, ...parts].map(encodeURIComponent).join('/')}`;
  }

  layout(title, main) {
    const { locale, url, words } = this;
    const other = locale === 'en' ? 'fr' : 'en';
    const translated = `/${other}${url.pathname.replace(/^\/[^/]*/, '')}${url.search}`;
    const isPreview = url.searchParams.has('token');
    return markup`<!doctype html>
      <html lang="${locale}">
      <meta charset="utf-8">
      <meta name="viewport" content="width=device-width, initial-scale=1">
      ${isPreview && markup`<meta name="robots" content="noindex">`}
      <title>${title} · Estran</title>
      <link rel="stylesheet" href="/style.css">
      ${isPreview && markup`<p class="notice">${words.preview}</p>`}
      <header class="masthead">
        <a class="name" href="${this.link()}">Estran</a>
        <nav>
          <a href="${this.link('articles')}">${words.articles}</a>
          <a href="${translated}" lang="${other}">${WORDS[other].language}</a>
          <form action="${this.link('search')}" role="search">
            <input type="search" name="q" value="${url.searchParams.get('q')}"
              placeholder="${words.search}" aria-label="${words.search}">
          </form>
        </nav>
      </header>
      <main>${main}</main>
      <footer>${words.colophon}</footer>`;
  }
}
