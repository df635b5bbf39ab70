import { Connection } from './connection.js';

/** Keep-alive connections to one loopback server. It opens as many as are wanted at once. */
export class Pool {
  private readonly port: number;
  private readonly idle: Connection[] = [];

  constructor(url: string) {
    this.port = Number(new URL(url).port);
  }

  async use<T>(work: (connection: Connection) => Promise<T>): Promise<T> {
    const connection = this.take();
    try {
      return await work(connection);
    } finally {
      this.idle.push(connection);
    }
  }

  stop(): void {
    for (const connection of this.idle.splice(0)) connection.close();
  }

  private take(): Connection {
    for (let connection = this.idle.pop(); connection; connection = this.idle.pop()) {
      if (connection.usable) return connection;
      connection.close();
    }
    return new Connection(this.port);
  }
}
