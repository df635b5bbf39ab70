import type { AnswerDto, Headers } from '../capture.dto.js';
import type { DiffDto, DifferenceDto } from './replay.dto.js';

const MAX_DIFFERENCES = 500;
const MAX_PATH_LENGTH = 1000;

/** These differ between any two answers, or follow from the body. */
const OF_ONE_EXCHANGE =
  /^(?:date|connection|keep-alive|content-length|transfer-encoding|x-request-id|ratelimit-.*)$/;

export function diffAnswers(from: AnswerDto, to: AnswerDto): DiffDto {
  const body: DifferenceDto[] = [];
  for (const difference of compare('$', parsed(from), parsed(to))) {
    if (body.push(difference) > MAX_DIFFERENCES) break;
  }
  const areWhole = [from, to].every((answer) => answer.response_body_state === 'whole');
  return {
    status_match: from.status_code === to.status_code,
    body_diff: body.slice(0, MAX_DIFFERENCES),
    body_diff_complete: areWhole && body.length <= MAX_DIFFERENCES,
    headers_diff: diffHeaders(from.response_headers, to.response_headers),
  };
}

function diffHeaders(from: Headers, to: Headers): DifferenceDto[] {
  return namesIn(from, to)
    .filter((name) => !OF_ONE_EXCHANGE.test(name))
    .flatMap((name) => [...compare(name, memberOf(from, name), memberOf(to, name))]);
}

function* compare(path: string, from: unknown, to: unknown): Generator<DifferenceDto> {
  if (from === to) return;
  if (from === undefined) yield { path, kind: 'added', to };
  else if (to === undefined) yield { path, kind: 'removed', from };
  else if (isObject(from) && isObject(to) && Array.isArray(from) === Array.isArray(to)) {
    for (const name of namesIn(from, to)) {
      const step = Array.isArray(from) ? `[${name}]` : stepTo(name);
      const inner = path.length > MAX_PATH_LENGTH ? path : cut(path + step);
      yield* compare(inner, memberOf(from, name), memberOf(to, name));
    }
  } else yield { path, kind: 'changed', from, to };
}

/** What is no JSON is compared as one text. */
function parsed({ response_body: body, response_headers: headers }: AnswerDto): unknown {
  if (body === '') return undefined;
  // An uploaded text may be nested deeper than any answer of ours, and than the stack.
  if (headers['content-type']?.includes('json') === false) return body;
  try {
    return JSON.parse(body);
  } catch {
    return body;
  }
}

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;

const namesIn = (one: object, other: object): string[] => [
  ...new Set([...Object.keys(one), ...Object.keys(other)]),
];

const memberOf = (holder: object, name: string): unknown =>
  Object.hasOwn(holder, name) ? Reflect.get(holder, name) : undefined;

const stepTo = (name: string): string =>
  /^[A-Za-z_]\w*$/.test(name) ? `.${name}` : `[${JSON.stringify(name)}]`;

const cut = (path: string): string =>
  path.length > MAX_PATH_LENGTH ? `${path.slice(0, MAX_PATH_LENGTH)}…` : path;
