export type Fits<Given extends Wanted, Wanted> = Given;
/** An optional member may vanish without any value ceasing to fit, so names are compared too. */
export type Taken<Old extends New & Record<Exclude<keyof Old, keyof New>, never>, New> = Old;
export type Public<T> = Pick<T, keyof T>;
