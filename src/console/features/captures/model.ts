import type { Schemas } from '../../api/types.js';

export const CAPTURES = '/request-captures';
export const METHODS = ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE'] as const;

export type Headers = Readonly<Record<string, string>>;
export type BodyState = Capture['request_body_state'];

export type Rule = Schemas['CaptureRuleDto'];

export type CaptureSummary = Schemas['CaptureSummaryDto'];

export type Answer = Pick<Capture, keyof Schemas['AnswerDto']>;

export type Capture = Schemas['CaptureDto'];

export type Difference = Omit<Schemas['DifferenceDto'], 'kind'>;

export type Diff = Schemas['DiffDto'];
