/** Copies `text`. `near` is an element that may hold the focus: inside the open dialog, if any. */
export async function copyText(text: string, near: HTMLElement): Promise<boolean> {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    return copyBySelection(text, near);
  }
}

function copyBySelection(text: string, near: HTMLElement): boolean {
  const area = Object.assign(document.createElement('textarea'), {
    value: text,
    className: 'visually-hidden',
  });
  near.after(area);
  area.select();
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- plain-http origins have nothing else
  const copied = document.execCommand('copy');
  area.remove();
  near.focus();
  return copied;
}
