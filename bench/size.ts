import { output, run } from '../sandbox/process.ts';
import { figure } from './measure.ts';

const RELEASE = 'c1b2db1';
const ENGINE_AND_KINDS = ['src/delivery', 'src/kinds'];
const IN_RELEASE = ['bundles', 'identities', 'nodes', 'sharing', 'tokens', 'workloads']
  .map((name) => `src/features/${name}`)
  .concat('src/delivery');

/** The commits for the other work of the next release. Every commit that is not here counts. */
const OTHER_WORK = {
  'checks on authors': '5026ade 6b069a4 43f04bc',
  'holds and waves': '3ba63d4 42fb966 22ab814 3ba6308 4830576 39a8a0d 3b58626',
  "bundles' owners, and attaching at admission": 'dcd2bca',
  'image checks and templates': '1d6e4e3 ed164a7',
  'restart policies': '4ddcd81 54d150b c8500c5 49078a7',
  'take-over, and copies in the audit': 'c130f0d fb2777f 30507e4',
  "the clouds' endpoints and errors": 'cb4792b',
};

/** These moved code into or out of the two folders, such as the kinds' schemas. */
const MOVES = '110ad5f 3f53dfa 1cc4efa a6511b6 6118d5e 6e87591';

/** In the working tree, if no commit is given. Unit tests are left out. */
async function lines(folders: string[], ...commit: string[]): Promise<number> {
  const args = ['grep', '--count', '-h', '', ...commit, '--', ...folders, ':!*.test.ts'];
  const counts = (await output(run('git', args))).split('\n');
  return counts.reduce((sum, count) => sum + Number(count), 0);
}

async function addedBy(commits: string, folders: string[]): Promise<number> {
  let added = 0;
  for (const commit of commits.split(' '))
    added += (await lines(folders, commit)) - (await lines(folders, `${commit}^`));
  return added;
}

/** Whether the rebuild around one engine has left fewer lines than 0.2.0 had. */
export async function sizeBench(): Promise<void> {
  let alike = await lines(ENGINE_AND_KINDS);
  figure('delivery/ and kinds/', alike, 'lines');
  for (const [feature, commits] of Object.entries(OTHER_WORK)) {
    const added = await addedBy(commits, ENGINE_AND_KINDS);
    figure(`added for ${feature}`, added, 'lines');
    alike -= added;
  }
  const moved = (await addedBy(MOVES, ENGINE_AND_KINDS)) - (await addedBy(MOVES, ['src']));
  figure('moved in from the rest of src/', moved, 'lines');
  const before = await lines(IN_RELEASE, RELEASE);
  figure('the same folders in 0.2.0', before, 'lines');
  figure('today, without that other work and the moves', alike - moved, 'lines', {
    atMost: before - 1,
  });
}
