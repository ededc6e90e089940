import { nodesDeclaration } from '../features/nodes/permissions.ts';
import { workloadsDeclaration } from '../features/workloads/permissions.ts';
import type { FeatureDeclaration } from '../install/declaration.ts';

export const DECLARATIONS: FeatureDeclaration[] = [nodesDeclaration, workloadsDeclaration];
