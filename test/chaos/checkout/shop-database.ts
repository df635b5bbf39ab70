import type { OrderRow } from './books.js';
import type { Edits } from './shop.js';

/** What is left in a ledger's tables. */
export interface LedgerRows {
  /** Messages and unfinished work. One that is not `due` is behind another, or has failed. */
  outbox: { id: string; topic: string; due: boolean }[];
  /** The ids of dead messages, and of whatever else should have gone with its message. */
  leftOver: string[];
  /** The keys of receipts that expire after the year 9000. */
  keptForEver: string[];
}

/** A database server for the checkout example, and the way to read it behind the shop's back. */
export interface ShopDatabase {
  /** Replace the example's files of these names. */
  readonly files?: Record<string, string>;
  readonly edits?: Edits;
  /** Starts the server, and gives the URL of an empty database. */
  start(): Promise<string>;
  /** Ends the server as a crash would, and starts it again with its data. */
  restart(): Promise<void>;
  stop(): Promise<void>;
  /** Called once the shop has booted. */
  addProducts(items: string[], cents: number, stock: number): Promise<void>;
  products(): Promise<{ item: string; stock: number }[]>;
  orders(): Promise<OrderRow[]>;
  ledgerRows(): Promise<LedgerRows>;
}
