import { HttpException, HttpStatus, Injectable } from '@nestjs/common';

@Injectable()
export class Payments {
  private readonly url = process.env.PAYMENTS_URL ?? 'http://127.0.0.1:3100';

  /** Gives the charge's id. Only a declined card is final: after any other error it is tried again. */
  async charge(charge: { reference: string; total: number; card: string }, key: string) {
    const { id, approved } = await this.post('/charges', charge, key);
    if (!approved) throw new HttpException('the card was declined', HttpStatus.PAYMENT_REQUIRED);
    return id;
  }

  /** By our own reference, since a charge that timed out has given us no id. */
  async refund(reference: string, key: string) {
    await this.post('/refunds', { reference }, key);
  }

  private async post(path: string, body: object, key: string) {
    const response = await fetch(this.url + path, {
      method: 'POST',
      headers: { 'Idempotency-Key': key },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(15_000),
    });
    if (!response.ok) throw new Error(`The provider answered ${response.status}`);
    return (await response.json()) as { id: string; approved: boolean };
  }
}
