import { getSchemaPath, type OpenAPIObject } from '@nestjs/swagger';
import type { Type } from '@nestjs/common';
import type { RouteAccess } from '../platform/context/route.decorators.js';

type PathItem = OpenAPIObject['paths'][string];

export type Operation = NonNullable<PathItem['get']> & {
  'x-access'?: RouteAccess;
  'x-anonymous-create'?: true;
};
export type Parameter = NonNullable<Operation['parameters']>[number];
export type Answer = NonNullable<Operation['responses'][string]>;

export interface Route {
  readonly path: string;
  readonly method: (typeof METHODS)[number];
  readonly operation: Operation;
}

const METHODS = ['get', 'post', 'put', 'patch', 'delete'] as const;

export function routesOf(document: OpenAPIObject): Route[] {
  return Object.entries(document.paths).flatMap(([path, item]) =>
    METHODS.flatMap((method) => {
      const operation = item[method];
      return operation ? [{ path, method, operation }] : [];
    }),
  );
}

export function isContentApi(path: string): boolean {
  return path.startsWith('/api/v1/');
}

export function jsonAnswer(description: string, model: Type, headers?: object): Answer {
  const content = { 'application/json': { schema: { $ref: getSchemaPath(model) } } };
  return { description, content, ...(headers && { headers: { ...headers } }) };
}

export const isDownload = ({ path }: Route): boolean => path.endsWith('/media/{id}/{filename}');
