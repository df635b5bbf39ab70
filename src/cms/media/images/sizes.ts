/** The side of the square that each size fits, in pixels. */
export const SIZES = { small: 150, medium: 480, large: 1024 } as const;

export type Size = keyof typeof SIZES;

export const SIZE_NAMES = Object.keys(SIZES) as Size[];
