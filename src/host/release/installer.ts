import { type BundledImage, imageMark } from '../../model/bundle.js';
import type { KubeadmDocuments } from '../../model/desired.js';
import { type PackagedCommand, PACKAGES } from '../../model/packages.js';
import type { Program } from '../../model/release.js';
import type { Registries } from '../../model/settings.js';
import { formatList } from '../../util/words.js';
import type { Log, Runner } from '../exec/runner.js';
import { script } from '../exec/script.js';
import { NEW_PROGRAMS_FOLDER, UPLOAD_FOLDER, Uploads } from '../uploads.js';
import { CONTAINERD_UNIT, containerdConfig, KUBELET_UNIT, registryFiles } from './files.js';

export const INSTALL_MS = 900_000;

/** Installs upstream's release files and the distribution's packages, so that a removal can take them back. */
export class ReleaseInstaller {
  constructor(private readonly runner: Runner) {}

  /** The CNI plugins alone go to /opt, so a host that needs nothing else may have a read-only /usr/local. */
  uploadsFor(programs: readonly Program[]): Uploads {
    const usesLocal = programs.some(({ name }) => name !== 'cni-plugins');
    return new Uploads(this.runner, usesLocal ? NEW_PROGRAMS_FOLDER : UPLOAD_FOLDER);
  }

  /** `part` names what they are for, as in `undo.sh`. */
  installPackages(part: string, commands: readonly PackagedCommand[], log: Log): Promise<void> {
    const values = {
      part,
      apt_packages: commands.map((command) => PACKAGES[command].apt),
      dnf_packages: commands.map((command) => PACKAGES[command].dnf),
    };
    const install = script(['undo', 'packages'], values, 'install_packages "$part"');
    return this.runner.job(`Installing ${formatList(commands)}`, install, INSTALL_MS, log);
  }

  /** The programs must be in `uploadsFor` them, each under its name. */
  install(programs: readonly Program[], kubernetes: string, documents: KubeadmDocuments, log: Log): Promise<void> {
    const { imageRepository } = documents.cluster;
    const values = {
      uploads: this.uploadsFor(programs).folder,
      names: programs.map(({ name }) => name),
      versions: programs.map(({ version }) => version),
      kubernetes_version: kubernetes,
      image_repository: typeof imageRepository === 'string' ? imageRepository : '',
      containerd_config: containerdConfig(documents.kubelet.cgroupDriver),
      containerd_unit: CONTAINERD_UNIT,
      kubelet_unit: KUBELET_UNIT,
    };
    return this.runner.job('Installing', script(['undo', 'install'], values, 'install_release'), INSTALL_MS, log);
  }

  /** Each must have been uploaded under its mark. */
  importImages(images: readonly BundledImage[], log: Log): Promise<void> {
    const values = { names: images.map(({ name }) => name), marks: images.map(imageMark) };
    return this.runner.job('Importing the images', script(['undo', 'import-images'], values), INSTALL_MS, log);
  }

  /** Returns whether the host's runtime reads the files. With no registries, it takes the earlier ones away. */
  async configureRegistries(registries: Registries): Promise<boolean> {
    const files = registryFiles(registries);
    const values = { paths: [...files.keys()], texts: [...files.values()], summary: JSON.stringify(registries) };
    const configure = script(['undo', 'registries'], values, 'configure_registries');
    return (await this.runner.run('Configuring the registries', configure)).trim() !== 'unused';
  }
}
