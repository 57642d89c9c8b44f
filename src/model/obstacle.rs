//! What on the disk stands against trusting a call.

/// Each reads as a clause.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Obstacle {
    #[error("it is not known where git runs")]
    UnknownCheckout,
    #[error("it runs git in too many ways to check")]
    TooManyCheckouts,
    #[error("git may take {folder} for a bare repository, with settings of its own")]
    BareRepository { folder: String },
    #[error("git would compare whole folders, since a path is in no checkout here")]
    ComparesFolders,
    #[error("git's settings for {root} cannot be read")]
    UnreadableSettings { root: String },
    #[error("git's setting `{name}` may make it run a program in {root}")]
    SettingRuns { name: String, root: String },
    #[error("git's settings for {root} hold credentials")]
    Credentials { root: String },
    #[error("git may run the hook `post-index-change` in {root}")]
    IndexHook { root: String },
    #[error("git's index for {root} cannot be read")]
    UnreadableIndex { root: String },
    #[error("it may print {path}, which git tracks and which may hold secrets")]
    TrackedSecret { path: String },
    #[error("{root} has too many submodules to check")]
    TooManySubmodules { root: String },

    #[error("it is not known where it searches")]
    UnknownSearch,
    #[error("it reads too many files to check them for secrets")]
    TooManyFiles,
    #[error("a `..` after a glob may lead anywhere")]
    ParentAfterGlob,
    #[error("a glob finds {path}, which would be taken for a flag")]
    NameLikeFlag { path: String },
    #[error("it reaches {path}, which is no plain file")]
    SpecialFile { path: String },
    #[error("it reaches {path}, which is a link out of the project")]
    LinkOut { path: String },
    #[error("it reaches {path}, which may hold secrets")]
    Secret { path: String },
}
