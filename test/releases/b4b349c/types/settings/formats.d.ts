/** How a setting's text is read, and how to tell somebody what it should have been. */
export interface Format<T> {
  readonly expected: string;
  parse(text: string): T | undefined;
}
export declare const retention: Format<number>;
/** Node's timers overflow a little past 24 days. */
export declare const delay: (example: string) => Format<number>;
export declare const boolean: Format<boolean>;
export declare const bytes: (example: number) => Format<number>;
export declare const methods: Format<ReadonlySet<string>>;
export declare const keyspace: Format<string>;
export declare const secrets: Format<readonly string[]>;
export declare const oneOf: <Word extends string>(words: readonly Word[]) => Format<Word>;
export declare const anyText: Format<string>;
