// What docs/cms/teams.md says, written without the server's code.

export const ACTIONS = ['read', 'create', 'update', 'delete', 'publish', 'history'];

export interface Rule {
  role: string;
  schema_name: string;
  actions: string[];
  own: boolean;
  field_mask: string[];
}

export interface Caller {
  id: string;
  roles: string[];
  schemas?: string[];
  actions?: string[];
}

/** A stored entry or file. Values are by member, such as `title` or `title@fr`, links included. */
export interface Thing {
  id: string;
  type: string;
  owner: string | null;
  state: string;
  live: Record<string, unknown>;
  drafts: Record<string, unknown>;
  revisions: { isDraft: boolean; values: Record<string, unknown> }[];
  translations: Record<string, { status: string; pending: { schedule?: unknown } }>;
  publishAt: string | null;
}

export type Snapshot = Map<string, Thing>;

/** Every text that the test stores is one of these, and is stored once. */
export const SECRET = /zq\d+x/g;
export const PRIVATE_FIELD = 'secret';

const DEFAULTS: Record<string, string[]> = { viewer: ['read', 'history'], editor: ACTIONS };

export const secretsIn = (value: unknown): string[] => JSON.stringify(value)?.match(SECRET) ?? [];
const fieldOf = (member: string) => member.split('@')[0]!;
const same = (a: unknown, b: unknown) => JSON.stringify(a ?? null) === JSON.stringify(b ?? null);

export class Model {
  constructor(
    readonly rules: Rule[],
    readonly caller: Caller,
  ) {}

  /** With a field: whether it is allowed on that field too. */
  may(action: string, { type, owner }: Pick<Thing, 'type' | 'owner'>, field?: string): boolean {
    if (this.caller.schemas && !this.caller.schemas.includes(type)) return false;
    return this.caller.roles.some((role) => {
      const named = (name: string) =>
        this.rules.find((rule) => rule.role === role && rule.schema_name === name);
      const rule = named(type) ?? named('*');
      if (!rule) return DEFAULTS[role]?.includes(action);
      if (rule.own && owner !== this.caller.id) return false;
      return rule.actions.includes(action) && !(field && rule.field_mask.includes(field));
    });
  }

  keyAllows(...oneOf: string[]) {
    return oneOf.some((action) => this.caller.actions?.includes(action) ?? true);
  }

  isEditorOf(thing: Thing) {
    const changes = [
      'update',
      'delete',
      'publish',
      ...(thing.owner === this.caller.id ? ['create'] : []),
    ];
    return this.may('read', thing) && changes.some((action) => this.may(action, thing));
  }

  sees(thing: Thing) {
    if (thing.type === '_media' || thing.state === 'published') return this.may('read', thing);
    return this.isEditorOf(thing);
  }

  /** The stored texts that the caller may be shown. */
  knowable(snapshot: Snapshot): string[] {
    if (!this.keyAllows('read', 'history')) return [];
    return [...snapshot.values()].flatMap((thing) => {
      if (!this.sees(thing)) return [];
      const isEditor = this.isEditorOf(thing);
      const shown = (values: Record<string, unknown>, action = 'read') =>
        Object.entries(values).flatMap(([member, value]) => {
          const field = fieldOf(member);
          const isOpen = this.may('read', thing, field) && this.may(action, thing, field);
          if (!isOpen) return [];
          return isEditor ? secretsIn(value) : secretsIn(withoutPrivate({ [field]: value }));
        });
      const revisions = thing.revisions.filter(({ isDraft }) => isEditor || !isDraft);
      return [
        ...shown(isEditor ? thing.live : published(thing)),
        ...(isEditor ? shown(thing.drafts) : []),
        ...(this.keyAllows('history') ? revisions : []).flatMap(({ values }) =>
          shown(values, 'history'),
        ),
      ];
    });
  }

  /** A sentence for each change between two snapshots that the caller may not make. */
  forbiddenWrites(before: Snapshot, after: Snapshot): string[] {
    const found: string[] = [];
    const moved = [...before.values()].filter(
      ({ id, state }) =>
        (state === 'deleted') !== ((after.get(id)?.state ?? 'deleted') === 'deleted'),
    );
    for (const id of new Set([...before.keys(), ...after.keys()])) {
      const [was, is] = [before.get(id), after.get(id)];
      const thing = (was ?? is)!;
      const need = (action: string, field?: string) => {
        const isAllowed =
          this.may(action, thing, field) && (action === 'publish' || this.keyAllows(action));
        if (!isAllowed) found.push(`${action} of ${field ?? 'an entry'} on ${thing.type}`);
      };
      if (!was) {
        need('create');
        if (thing.owner !== this.caller.id) found.push('a new entry is not its maker’s');
        for (const [member, value] of Object.entries(thing.live)) {
          if (secretsIn(value).length > 0) need('create', fieldOf(member));
        }
      } else if (!is || (is.state === 'deleted' && was.state !== 'deleted')) {
        need('delete');
      } else if (was.state === 'deleted' && is.state !== 'deleted') {
        need('update');
      } else {
        const changed = changedMembers(was, is);
        // A delete or an undelete takes the links to its entries along.
        const isOwnChange = (member: string) =>
          !moved.some((other) =>
            JSON.stringify([was.live[member], is.live[member]]).includes(other.id),
          );
        const own = changed.filter(isOwnChange);
        if (own.length < changed.length && !same(readersView(was), readersView(is))) {
          if (!moved.some((other) => this.may('publish', other))) found.push('a live link changed');
          if (own.length === 0) continue;
        }
        const lostLocales = Object.keys(was.translations).filter(
          (locale) => !is.translations[locale],
        );
        for (const member of own) {
          const isPublishedDraft =
            same(is.live[member], was.drafts[member]) && !(member in is.drafts);
          const isDiscarded = same(was.live[member], is.live[member]) && !(member in is.drafts);
          // A translation that was only a draft goes when that is discarded.
          if (lostLocales.includes(member.split('@')[1]!) && member in was.live) need('delete');
          else if (isPublishedDraft && this.may('publish', thing)) continue;
          else need('update', isDiscarded ? undefined : fieldOf(member));
        }
      }
      if (!same(readersView(was), readersView(is))) need('publish');
    }
    return found;
  }
}

function changedMembers(was: Thing, is: Thing) {
  const members = [was.live, is.live, was.drafts, is.drafts].flatMap(Object.keys);
  return [...new Set(members)].filter(
    (name) => !same(was.live[name], is.live[name]) || !same(was.drafts[name], is.drafts[name]),
  );
}

const withoutPrivate = (value: unknown) =>
  JSON.parse(JSON.stringify(value, (name, inner) => (name === PRIVATE_FIELD ? undefined : inner)));

/** The live values, without those of unpublished translations. */
function published({ live, translations }: Thing) {
  const isPublished = (member: string) => translations[member.split('@')[1]!]?.status !== 'draft';
  return Object.fromEntries(
    Object.entries(live)
      .filter(([member]) => isPublished(member))
      .sort(),
  );
}

/** What readers see of it, and what a schedule will show them. */
function readersView(thing: Thing | undefined) {
  if (!thing || thing.state === 'deleted') return undefined;
  const now = thing.state === 'published' ? published(thing) : undefined;
  const ownDraft = Object.entries(thing.drafts).filter(([member]) => !member.includes('@'));
  const later = thing.publishAt ? [thing.publishAt, published(thing), ownDraft] : undefined;
  return now || later ? { now, later } : undefined;
}
