import './button.css';
import clsx from 'clsx';
import { LoaderCircle, type LucideIcon } from 'lucide-react';
import type { ComponentProps, MouseEvent, ReactNode } from 'react';
import { Link } from 'react-router';

interface Look {
  readonly variant?: 'primary' | 'secondary' | 'danger' | 'ghost';
  readonly icon?: LucideIcon;
}

type ButtonProps = ComponentProps<'button'> &
  Look & {
    /** Given for a button that sends a request, and true while that runs. */
    readonly pending?: boolean;
    /** As `disabled`, for a button that its own press disables: that would cost it the focus. */
    readonly unavailable?: boolean;
  };

export function Button(props: ButtonProps): ReactNode {
  const {
    variant = 'secondary',
    icon: Icon,
    pending,
    unavailable,
    className,
    children,
    ...button
  } = props;
  const commits = variant === 'primary' || variant === 'danger' || pending !== undefined;

  const onClick = (event: MouseEvent<HTMLButtonElement>): void => {
    // The second half of a double click may come after a quick response, or land on another button.
    if (pending || unavailable || (commits && event.detail > 1)) event.preventDefault();
    else button.onClick?.(event);
  };
  return (
    <button
      type="button"
      aria-disabled={pending || unavailable}
      {...button}
      className={clsx('button', `button-${variant}`, className)}
      onClick={onClick}
    >
      {pending ? <LoaderCircle className="spin" /> : Icon && <Icon />}
      {children}
    </button>
  );
}

export function IconButton({ label, ...button }: ButtonProps & { label: string }): ReactNode {
  return (
    <Button variant="ghost" {...button} className="button-icon" aria-label={label} title={label} />
  );
}

export function LinkButton(props: Look & { to: string; children: ReactNode }): ReactNode {
  const { variant = 'secondary', icon: Icon, to, children } = props;
  return (
    <Link to={to} className={`button button-${variant}`}>
      {Icon && <Icon />}
      {children}
    </Link>
  );
}
