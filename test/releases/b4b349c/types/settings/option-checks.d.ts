/** Says what an option must be, if it isn't. */
export type Check = (value: unknown) => string | undefined;
export declare const aFunction: Check;
/** For an option that is checked where it is read. */
export declare const anything: Check;
/** A line for each option that is unknown or misshapen, each beginning with `subject`. */
export declare function optionProblems(
  subject: string,
  options: unknown,
  checks: Readonly<Partial<Record<string, Check>>>,
  {
    showsValues,
  }?: {
    showsValues?: boolean | undefined;
  },
): string[];
