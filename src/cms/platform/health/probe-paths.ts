export function isProbe(path: string): boolean {
  return /^\/(healthz|readyz|startup)\/?$/i.test(path);
}
