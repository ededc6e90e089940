import { nodesDeclaration } from '../features/nodes/permissions.ts';
import type { FeatureDeclaration } from '../install/declaration.ts';

export const DECLARATIONS: FeatureDeclaration[] = [nodesDeclaration];
