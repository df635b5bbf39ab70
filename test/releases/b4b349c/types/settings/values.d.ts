/** Reads `500ms`, `30s`, `1.5h`, `1h30m` or `7d` as whole milliseconds; undefined for anything else. */
export declare function parseDuration(text: string): number | undefined;
/** Reads `true/false`, `1/0`, `yes/no` or `on/off` in any case; undefined for anything else. */
export declare function parseBoolean(text: string): boolean | undefined;
export declare function parseList(text: string): string[];
