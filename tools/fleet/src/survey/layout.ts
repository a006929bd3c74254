import { nodeLayout } from '@winnode/render';

/** Of both profiles. It is made once, as that is slow and every look at a host needs it. */
export const layout = nodeLayout();
