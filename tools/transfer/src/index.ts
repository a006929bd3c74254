export { applyTransfer, commitFiles, stageFiles, type Applied, type CommitOptions } from './apply.js';
export { createTransferCache, type TransferCache, type TransferCacheOptions } from './cache.js';
export { describeFiles, type DescribedFile } from './describe.js';
export { download, type DownloadResult, type DownloadSpec } from './download/download.js';
export type { DownloadPlan, PlannedDownload } from './download/plan.js';
export { errorCatalog, type TransferErrorCode } from './errors.js';
export {
  inspectFiles,
  type FilesQuery,
  type FilesState,
  type FileState,
  type FolderProblem,
} from './inspect.js';
export type { HostDownload, HostDownloads, TransferOptions, TransferSpec } from './options.js';
export {
  changedPaths,
  describeTransferPlan,
  hasTransferChanges,
  hasTransferWork,
  planTransfer,
  type PlannedFile,
  type PlannedFolder,
  type TransferPlan,
} from './plan.js';
export { discardPrevious, restoreFiles } from './previous.js';
export { removeFiles, type Removal, type Removed } from './remove.js';
export { filesFromSources } from './sources.js';
export { transfer, type TransferResult } from './transfer.js';
