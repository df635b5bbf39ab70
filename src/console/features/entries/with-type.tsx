import type { ReactNode } from 'react';
import { useParams } from 'react-router';
import { useComponents, useContentTypes } from '../../api/queries.js';
import type { Component, ContentType, FieldDefinition } from '../../api/types.js';
import { NotFoundPage } from '../../app/dead-ends.js';
import { useRightsByType, type Allowed } from '../../session/rights.js';
import { PendingPage } from '../../ui/pending-page.js';

const componentsOf = ({ component, components }: FieldDefinition): readonly string[] =>
  components ?? (component ? [component] : []);

export const usesComponents = ({ fields }: ContentType): boolean =>
  fields.some((field) => componentsOf(field).length > 0);

/** The fields that the user may see, each with the definitions of its components, at every depth. */
export function withShapes(
  type: ContentType,
  components: readonly Component[],
  rightsOn: (schemaName: string) => Allowed,
): ContentType {
  const { isEditor, may } = rightsOn(type.name);
  const seesPrivate = isEditor || may('create');
  const shapes = new Map<string, Component[]>();
  const shapeNamed = (name: string): Component[] => {
    const shape = shapes.get(name) ?? components.filter((each) => each.name === name).map(link);
    shapes.set(name, shape);
    return shape;
  };
  const link = <Owner extends Component>(owner: Owner): Owner => ({
    ...owner,
    fields: owner.fields
      .filter((field) => seesPrivate || !field.private)
      .map((field) => ({
        ...field,
        shapes: componentsOf(field).flatMap(shapeNamed),
        isClosed: !!field.relation_to && !rightsOn(field.relation_to).may('read'),
      })),
  });
  return link(type);
}

/** Loads the content type that the URL names, with the fields that this user may see. */
export function WithType({ children }: { children: (type: ContentType) => ReactNode }): ReactNode {
  const params = useParams();
  const types = useContentTypes();
  const rightsOn = useRightsByType();
  const type = types.data?.find(({ name }) => name === params.type);
  const components = useComponents(type !== undefined && usesComponents(type));
  if (!types.data) return <PendingPage title={params.type ?? ''} query={types} />;
  if (!type) return <NotFoundPage />;
  if (usesComponents(type) && !components.data) {
    return <PendingPage title={type.name} query={components} />;
  }
  return children(withShapes(type, components.data ?? [], rightsOn));
}
